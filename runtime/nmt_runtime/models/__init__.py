"""Model folders on disk: the manifest, the catalogue, the store, packs and routes."""
