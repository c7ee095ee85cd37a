# Builds the program for LLVM that the README calls your-program.
scripts/omp-cc 22 cpu solver.c -o your-program
