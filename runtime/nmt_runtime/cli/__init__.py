"""The nmt-runtime command: parse, call the library, print."""
