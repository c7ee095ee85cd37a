# The NVIDIA simulator runs the PTX that this option leaves in a cubin.
lighter() { command lighter "$@" -Xcuda-ptxas -lineinfo; }
