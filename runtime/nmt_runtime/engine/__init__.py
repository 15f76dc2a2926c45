"""Token ids in, hypotheses out: onnxruntime sessions, decoder state, search and batching."""
