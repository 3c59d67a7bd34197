"""layers.py [SOURCE-DIRECTORY]

Checks the folders of src/, as docs/architecture.md describes them: no include points up, no modules
include each other in a loop, and nothing below cli/ sees the command line. A module is a .c file
together with its header.
"""
import graphlib
import pathlib
import re
import sys

# From the top down.
LAYERS = ["main.c", "helpers", "commands", "cli", "output", "change", "session", "formats",
          "kernel", "model/advice", "model/decode", "model/policy", "model/faults", "model/walk",
          "model/way", "model/kinds", "model/packet", "model/features", "model/net", "base"]
LAST_TO_SEE_THE_COMMAND_LINE = "cli"
# In a helper, only the file that runs a command does.
HELPER_ENTRY = re.compile(r"command_fn|\bint \w*run\w*\(const struct invocation")


def module_of(path: str) -> str:
    return re.sub(r"\.[ch]$", "", path)


def layer_of(path: str) -> str:
    return "/".join(path.split("/")[:2 if path.startswith("model/") else 1])


def level_of(path: str) -> int:
    return LAYERS.index(layer_of(path))


def includes_of(text: str) -> list[str]:
    """Generated headers are named from the top of the build directory, and are left out."""
    return [path for path in re.findall(r'^#include "(.*)"', text, re.M)
            if not path.startswith("src/")]


def check_file(path: str, text: str) -> list[str]:
    if layer_of(path) not in LAYERS:
        return [f"{path} is in no layer"]
    faults = [f"{path} includes {included}, which is above it" for included in includes_of(text)
              if layer_of(included) in LAYERS and level_of(included) < level_of(path)]
    below = level_of(path) > LAYERS.index(LAST_TO_SEE_THE_COMMAND_LINE)
    inner = path.startswith("helpers/") and not HELPER_ENTRY.search(text)
    if (below or inner) and "struct invocation" in text:
        faults.append(f"{path} sees the command line")
    return faults


def check_loops(sources: dict[str, str]) -> list[str]:
    graph: dict[str, set[str]] = {}
    for path, text in sources.items():
        module = module_of(path)
        graph.setdefault(module, set()).update(set(map(module_of, includes_of(text))) - {module})
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as loop:
        return ["these include each other in a loop: " + ", ".join(reversed(loop.args[1]))]
    return []


def main() -> None:
    top = pathlib.Path(sys.argv[1] if len(sys.argv) > 1 else "src")
    sources = {str(path.relative_to(top)): path.read_text() for path in sorted(top.rglob("*.[ch]"))}
    faults = [fault for path, text in sources.items() for fault in check_file(path, text)]
    faults += check_loops(sources) if sources else [f"{top} has no sources"]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
