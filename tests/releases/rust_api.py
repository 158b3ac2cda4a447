"""Fails if a public Rust item of a release has gone, or has another signature.

Usage: python3 tests/releases/rust_api.py SCRATCH_FOLDER
It needs `cargo-semver-checks` on the path, and each release's commit in the repository's history.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[2]
# A struct may gain a field, and an enum a variant, for as long as the release's own code compiles.
ADDITIONS = {"constructible_struct_adds_field", "constructible_struct_adds_private_field", "enum_variant_added"}
Json = Any


def export(commit: str, folder: Path) -> None:
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
        folder.mkdir(parents=True)
        subprocess.run(["tar", "--extract", "--touch"], input=archive, cwd=folder, check=True)


def document(workspace: Path, folder: Path) -> None:
    """Leaves rustdoc's JSON for each published crate in `folder`."""
    # Set for cargo as a whole, the variable would rebuild every dependency.
    rustdoc = folder.parent / "rustdoc"
    rustdoc.write_text('#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc "$@"\n')
    rustdoc.chmod(0o755)
    target = Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target"))
    flags = (
        "-Z unstable-options --output-format json --document-private-items --document-hidden-items --cap-lints allow"
    )
    subprocess.run(
        ["cargo", "doc", "--quiet", "--no-deps", "--workspace", "--lib", "--exclude", "assay-testkit"],
        cwd=workspace,
        env=os.environ | {"RUSTDOC": str(rustdoc), "RUSTDOCFLAGS": flags, "CARGO_TARGET_DIR": str(target)},
        check=True,
    )
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for file in (target / "doc").glob("assay_*.json"):
        shutil.move(file, folder)


def semver_failures(then: Path, now: Path) -> list[str]:
    """What cargo-semver-checks objects to. It sees items and their shapes, but not their types."""
    command = ["cargo-semver-checks", "semver-checks", "--release-type=minor", "--color=never"]
    checked = subprocess.run(
        [*command, f"--baseline-rustdoc={then}", f"--current-rustdoc={now}"],
        capture_output=True,
        text=True,
        check=False,
    )
    failures = re.findall(r"^--- failure (\w+):(.*?)(?=^--- |\Z)", checked.stdout, re.MULTILINE | re.DOTALL)
    if checked.returncode and not failures:
        sys.exit(checked.stderr)
    return [lint + details for lint, details in failures if lint not in ADDITIONS]


def public_items(crate: Json, item_id: int, path: str) -> Iterator[tuple[str, Json]]:
    """The item, and all that can be named under it."""
    item = crate["index"].get(str(item_id))
    if item is None or item["visibility"] not in ("public", "default"):
        return
    ((kind, inner),) = item["inner"].items()
    if kind == "use":
        target = crate["index"].get(str(inner["id"]))
        if target and inner["is_glob"]:
            for child in children(crate, target):
                yield from public_items(crate, child, path)
        elif target:
            yield from named(crate, target, f"{path}::{inner['name']}")
    elif kind == "impl":
        for child in [] if inner["trait"] else inner["items"]:
            yield from public_items(crate, child, path)
    else:
        yield from named(crate, item, f"{path}::{item['name']}")


def named(crate: Json, item: Json, path: str) -> Iterator[tuple[str, Json]]:
    aliased = item["inner"].get("type_alias", {}).get("type", {}).get("resolved_path", {})
    if item["deprecation"]:
        item = crate["index"].get(str(aliased.get("id")), item)
    yield path, item
    for child in children(crate, item):
        yield from public_items(crate, child, path)


def children(crate: Json, item: Json) -> list[int]:
    (inner,) = item["inner"].values()
    shape = inner.get("kind") if isinstance(inner, dict) else None
    fields = next(iter(shape.values())) if isinstance(shape, dict) else []
    fields = fields["fields"] if isinstance(fields, dict) else fields
    lists = [inner.get(key, []) for key in ("items", "variants", "impls")] if isinstance(inner, dict) else []
    return [child for group in [fields, *lists] for child in group if child is not None]


def signature(node: Json, former_names: dict[str, str]) -> Json:
    """A type without what may change freely: ids, the paths by which it was written, and parameters' names."""
    if isinstance(node, list):
        return [signature(part, former_names) for part in node]
    if not isinstance(node, dict):
        return node
    if "path" in node:
        name = node["path"].rsplit("::", 1)[-1]
        return [former_names.get(name, name), signature(node["args"], former_names)]
    if "is_c_variadic" in node:
        return signature([[kind for _, kind in node["inputs"]], node["output"]], former_names)
    return {key: signature(part, former_names) for key, part in node.items()}


def signatures(crates: list[Json]) -> dict[str, Json]:
    items = {path: item for crate in crates for path, item in public_items(crate, crate["root"], "")}
    former_names = {item["name"]: path.rsplit("::", 1)[-1] for path, item in items.items() if is_renamed(path, item)}
    typed: dict[str, Callable[[Json], Json]] = {
        "function": lambda inner: [inner["sig"], inner["header"]["is_async"]],
        "struct_field": lambda inner: inner,
        "constant": lambda inner: inner["type"],
        "assoc_const": lambda inner: inner["type"],
        "static": lambda inner: inner["type"],
        "type_alias": lambda inner: inner["type"],
    }
    return {
        path: signature(typed[kind](inner), former_names) if kind in typed else None
        for path, item in items.items()
        for kind, inner in item["inner"].items()
    }


def is_renamed(path: str, item: Json) -> bool:
    return not path.endswith(f"::{item['name']}")


def changed_signatures(then: list[Json], now: list[Json]) -> list[str]:
    current = signatures(now)
    return [
        f"{path[2:]} has gone, or has another type"
        for path, was in signatures(then).items()
        if path not in current or current[path] != was
    ]


def own_code_compiles(release: Path, folder: Path) -> bool:
    """Whether the release's program and tests still compile, against today's crates."""
    dependencies = tomllib.loads((release / "Cargo.toml").read_text())["workspace"]["dependencies"]
    for name, source in dependencies.items():
        if name.startswith("assay-"):
            dependencies[name] = {"path": str((release if name == "assay-testkit" else CHECKOUT) / source["path"])}
    lines = ["[workspace]", "[package]", 'name = "released"', 'edition = "2024"', "[dependencies]"]
    lines += [f"{name} = {inline_toml(source)}" for name, source in dependencies.items()]
    lines += ["[[bin]]", 'name = "assay"', f'path = "{release}/src/main.rs"']
    for main in [*release.glob("tests/*/main.rs"), *release.glob("crates/*/tests/*/main.rs")]:
        lines += ["[[test]]", f'name = "{main.parent.name}"', f'path = "{main}"']
    # With the same profile, what was checked for the workspace is not checked again.
    lines.append("[profile" + (CHECKOUT / "Cargo.toml").read_text().split("[profile", 1)[1])
    folder.mkdir(exist_ok=True)
    (folder / "Cargo.toml").write_text("\n".join(lines))
    shutil.copy(CHECKOUT / "Cargo.lock", folder)
    return subprocess.run(["cargo", "check", "--quiet", "--all-targets"], cwd=folder, check=False).returncode == 0


def inline_toml(value: Json) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {json.dumps(part)}" for key, part in value.items()) + "}"
    return json.dumps(value)


def prove_that_breaks_are_seen(released: Path, scratch: Path) -> None:
    """Renames one function of a copy, and changes another's result."""
    original, broken = json.loads(released.read_text()), json.loads(released.read_text())
    functions = [item for _, item in public_items(broken, broken["root"], "") if "function" in item["inner"]]
    functions[0]["name"] += "_renamed"
    functions[-1]["inner"]["function"]["sig"]["output"] = {"primitive": "char"}
    (scratch / "broken.json").write_text(json.dumps(broken))
    if not semver_failures(released, scratch / "broken.json") or len(changed_signatures([original], [broken])) != 2:
        sys.exit("a deliberate break went unseen")


def main(scratch: Path) -> None:
    scratch.mkdir(parents=True, exist_ok=True)
    document(CHECKOUT, scratch / "now")
    now = [json.loads(file.read_text()) for file in sorted((scratch / "now").iterdir())]
    failures = []
    for pin in sorted(CHECKOUT.glob("tests/releases/*/commit")):
        commit = pin.read_text().strip()
        source, docs = scratch / commit, scratch / f"{commit}-format-{now[0]['format_version']}"
        export(commit, source)
        if not docs.exists():
            document(source, docs)
        files = sorted(docs.iterdir())
        then = [json.loads(file.read_text()) for file in files]
        prove_that_breaks_are_seen(min(files, key=lambda file: file.stat().st_size), scratch)
        failures += [failure for file in files for failure in semver_failures(file, scratch / "now" / file.name)]
        failures += changed_signatures(then, now)
        if not own_code_compiles(source, scratch / "released"):
            failures.append(f"the code of {pin.parent.name} no longer compiles against these crates")
        print(f"Compared {len(signatures(then))} items in {len(files)} crates with {pin.parent.name}.")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
