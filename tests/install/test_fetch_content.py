"""Tests a project that builds Lighter as a subproject, through FetchContent."""

from harness import *
from jobs import Jobs


def commit_working_tree(repository):
    for part in ("cmake", "docs", "examples", "include", "src", "tests"):
        shutil.copytree(SOURCE / part, repository / part)
    for part in ("CMakeLists.txt", "README.md", "CHANGELOG.md", "CONTRIBUTING.md"):
        shutil.copy(SOURCE / part, repository)
    for words in ("init -b main", "add .", "-c user.name=Test -c user.email= commit -m Test"):
        run("git", *words.split(), cwd=repository, GIT_CONFIG_GLOBAL=os.devnull)


class FetchContent(Jobs):
    def test_from_a_git_url(self):
        need("git")
        repository = new_folder()
        commit_working_tree(repository)
        self.builds_the_consumer(Path.cwd() / "out/_deps/lighter-build",
                                 f"-DLIGHTER_URL={repository.as_uri()}",
                                 "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")

        # Lighter is optimised, and the project keeps its own flags, build type and installed files.
        for entry in json.loads(Path("out/compile_commands.json").read_text()):
            is_ours = "/lighter-src/src/" in entry["file"]
            self.assertEqual([flag in entry["command"] for flag in (" -O2", " -Wshadow")],
                             [is_ours] * 2, entry["command"])
        run("cmake", "--install", "out", "--prefix", Path.cwd() / "alone")
        self.assertEqual([str(file) for file in Path("alone").rglob("*")],
                         ["alone/bin", "alone/bin/saxpy"])

        run("cmake", "-DLIGHTER_INSTALL=ON", "out")
        run("cmake", "--install", "out", "--prefix", Path.cwd() / "both")
        self.solves("both/bin/lighter", "run", "out/heat_cpu", on="the CPU device",
                    prefix=Path.cwd() / "both")


main()
