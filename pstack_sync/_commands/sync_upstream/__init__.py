"""`sync-upstream`: fetch, vendor, render, write and lock, all or nothing."""
