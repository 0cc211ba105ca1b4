"""Reads what the commands print."""


def labels(ftr, *options):
    lines = ftr("report", "--no-libcall", "-f", "calls", *options).stdout.splitlines()
    return {line.split(None, 1)[1] for line in lines if line.split()[0].isdigit()}


def rows(ftr, *arguments):
    return {row["name"]: row for row in ftr.json("report", *arguments)["functions"]}


def table(ftr, *arguments):
    """The titles and the rows, with single spaces."""
    return [" ".join(line.split()) for line in ftr("report", *arguments).stdout.splitlines()
            if not line.startswith(("#", "  ="))]


def tree(ftr, *arguments):
    text = ftr("graph", *arguments).stdout.split("FUNCTION CALL GRAPH")[1]
    return [line for line in text.splitlines()[1:] if line and not line.startswith("#")]


def shape(ftr, *arguments):
    return tree(ftr, "-f", "none", *arguments)


def nodes_by_path(ftr, *arguments):
    """Pairs of a path, which is a tuple of names, and its node in the graph."""
    paths = {None: ()}
    for node in ftr.json("graph", *arguments)["nodes"]:
        paths[node["id"]] = (*paths[node["parent"]], node["name"])
        yield paths[node["id"]], node
