"""Checks that every relative link in the repository's Markdown leads to a file and a heading."""

from harness import *


def pages():
    """Returns every Markdown file, leaving out hidden folders and build folders."""
    found = []
    for folder, inner, files in os.walk(SOURCE):
        inner[:] = [name for name in inner
                    if not name.startswith(".") and not Path(folder, name, "CMakeCache.txt").exists()
                    and not (Path(folder) == SOURCE and name.startswith("build"))]
        found += [Path(folder, name) for name in files if name.endswith(".md")]
    return sorted(found)


def prose(page):
    return re.sub(r"^ *```.*?^ *```$", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """Returns the anchors of the page's headings, spelled as GitHub spells them."""
    found = set()
    for heading in re.findall(r"^#+ +(.*)", prose(page), flags=re.M):
        words = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", heading).strip().lower()
        anchor = first = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{first}-{repeats}"
        found.add(anchor)
    return found


def links(page):
    """Returns the file and the anchor, which may be empty, of each relative link or picture."""
    text = re.sub(r"`[^`]*`", "", prose(page))
    targets = [link.partition("#") for link in re.findall(r"\]\(([^)\s]+)\)", text)
               if not re.match(r"\w+:", link)]
    return [((page.parent / path).resolve() if path else page, anchor)
            for path, _, anchor in targets]


def broken_links(page):
    return [f"{page}: {file}{'#' if anchor else ''}{anchor}" for file, anchor in links(page)
            if not file.exists() or (anchor and file.suffix == ".md" and anchor not in anchors(file))]


class Links(Case):
    def test_every_link_leads_somewhere(self):
        self.assertIn(SOURCE / "README.md", pages())
        broken = [link for page in pages() for link in broken_links(page)]
        self.assertFalse(broken, "\n" + "\n".join(broken))

    def test_readme_lists_every_page(self):
        listed = {file for file, _ in links(SOURCE / "README.md")}
        self.assertEqual(set(SOURCE.glob("docs/*.md")) - listed, set())

    def test_only_broken_links_are_reported(self):
        page = Path("page.md").resolve()
        page.write_text("# The `ol*` API\n\n```sh\n# comment\n```\n\n"
                        "[a](#the-ol-api) [b](https://example.com) `f[1](x)`\n"
                        "[c](#comment) [`d`](absent.md)\n")
        self.assertEqual(broken_links(page),
                         [f"{page}: {page}#comment", f"{page}: {page.parent}/absent.md"])


main()
