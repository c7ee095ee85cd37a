"""The harness of `make bench`. It builds the programs in bench/, runs them and reports."""
