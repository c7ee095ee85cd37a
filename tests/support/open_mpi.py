"""Sets up the real Open MPI so that a job stays on this machine."""

import pwd

from harness import *

# Ranks talk through shared memory, and to mpirun through the loopback interface.
SETTINGS = {"plm": "isolated", "pml": "ob1", "btl": "self,vader", "oob_tcp_if_include": "lo",
            "if_base_do_not_resolve": 1, "btl_vader_single_copy_mechanism": "none",
            "rmaps_base_oversubscribe": 1, "hwloc_base_binding_policy": "none",
            "mpi_yield_when_idle": 1}


def mpi_machine(gpus):
    """Returns the variables for running `mpirun` in the current folder, on the CUDA simulator.

    Open MPI refuses to run as root, so root's jobs run as nobody. That user may be unable to
    read the build, and gets a copy."""
    need("mpirun", "mpicc")
    prefix = copy_prefix(new_folder())
    shutil.copytree(BUILD / "tests/cuda-double", prefix / "driver", symlinks=True)
    if os.geteuid() == 0:
        need("setpriv")
        nobody = pwd.getpwnam("nobody")
        wrapper = prefix / "bin/mpirun"
        wrapper.write_text(f"#!/bin/sh\nexec setpriv --reuid={nobody.pw_uid} --clear-groups "
                           f'--regid={nobody.pw_gid} "{shutil.which("mpirun")}" "$@"\n')
        wrapper.chmod(0o755)
        run("chmod", "-R", "a+rX", prefix)
        os.chmod(scratch().name, 0o711)
        os.chown(".", nobody.pw_uid, nobody.pw_gid)
    return double(gpus, LD_LIBRARY_PATH=prefix / "driver", PATH=f"{prefix}/bin:{CLEAN['PATH']}",
                  HOME=Path.cwd(), HWLOC_COMPONENTS="-gl,-opencl",
                  LSAN_OPTIONS="detect_leaks=0",  # Open MPI has leaks of its own
                  **{f"OMPI_MCA_{name}": value for name, value in SETTINGS.items()})
