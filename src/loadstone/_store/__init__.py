"""SQLite: a run's frontier and ledger, and what a sync keeps between runs."""
