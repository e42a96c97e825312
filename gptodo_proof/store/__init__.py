"""The files we keep: manifests, acceptances, receipts, caches and the ledger."""
