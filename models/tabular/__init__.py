"""Planning and measuring on tables of states."""
