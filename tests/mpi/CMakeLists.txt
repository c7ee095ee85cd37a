# Tests how MPI ranks get their devices, and a whole job under Open MPI.

lighter_script_test(mpi.rank test_rank.py)
lighter_script_test(mpi.halo test_halo.py)
