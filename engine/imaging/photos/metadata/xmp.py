"""Reads XMP into plain values, and writes those as a new packet, so that nothing unlisted can come along."""

import html
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Union
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from .omissions import Omission, is_prose
from .xmp_names import FRAMING, LISTED, NAMESPACES, PLACE

Value = Union[str, "Items", dict[str, "Value"]]
Xmp = dict[str, Value]
"""The properties by their usual names, such as "dc:title". One from an unknown namespace is named "{address}name"."""

_PREFIXES = {address.rstrip("/"): prefix for prefix, address in NAMESPACES.items()}
_RDF, _LANGUAGE = f"{{{NAMESPACES['rdf']}}}", "{http://www.w3.org/XML/1998/namespace}lang"
_NAMED = {
    Omission.PREVIEWS: re.compile(r"xmp:Thumbnails|\{http://ns.google.com/photos/1.0/image/"),
    Omission.VIDEO: re.compile(r".*\}(MotionPhoto|MicroVideo)$"),
    Omission.DEPTH: re.compile(r"\{http://ns.google.com/photos/(1.0/depthmap|dd/1.0)/"),
    Omission.SERIAL_NUMBERS: re.compile(r".*SerialNumber$"),
    Omission.REGIONS: re.compile(r".*\}RegionInfo$|Iptc4xmpExt:ImageRegion"),
    Omission.CREDENTIALS: re.compile(r"\{http://purl.org/dc/terms/\}provenance"),
}
_STORAGE = re.compile(r"(hdrgm|Container|tiff|exif):|dc:format|xmp:MetadataDate|photoshop:(ColorMode|ICCProfile)")


@dataclass(frozen=True)
class Items:
    kind: str
    """Bag, Seq or Alt."""
    values: tuple[Value, ...]
    languages: tuple[str | None, ...] = ()


def parse_xmp(data: bytes | str | None) -> Xmp | None:
    """Returns every property, or None if the packet is malformed."""
    packet = (data.encode() if isinstance(data, str) else bytes(data or b"")).strip(b"\0 \r\n")
    if not packet:
        return {}
    if b"<!DOCTYPE" in packet:  # which XMP never has, and whose entities could fill the RAM
        return None
    try:
        root = ElementTree.fromstring(packet.partition(b"<?xpacket end")[0])
        descriptions = (each for rdf in root.iter(f"{_RDF}RDF") for each in rdf)
        return {name: value for each in descriptions for name, value in _fields(each).items()}
    except (ElementTree.ParseError, ValueError, RecursionError):
        return None


def _name(tag: str) -> str:
    address, _, local = tag[1:].partition("}")
    prefix = _PREFIXES.get(address.rstrip("/"))  # programs disagree about the last slash
    return f"{prefix}:{local}" if prefix else tag


def _fields(element: Element) -> dict[str, Value]:
    """RDF allows a field to be an attribute or an element."""
    given = {key: text for key, text in element.attrib.items() if key[0] == "{" and key != _LANGUAGE}
    fields: dict[str, Value] = {_name(key): text for key, text in given.items() if not key.startswith(_RDF)}
    return fields | {_name(child.tag): _value(child) for child in element}


def _value(element: Element) -> Value:
    first = element[0] if len(element) else None
    kind = first.tag.removeprefix(_RDF) if first is not None else None
    if first is not None and kind in ("Bag", "Seq", "Alt"):
        return Items(kind, tuple(map(_value, first)), tuple(each.get(_LANGUAGE) for each in first))
    fields = _fields(first if first is not None and kind == "Description" else element)
    return fields.get("rdf:value") or fields or element.get(f"{_RDF}resource") or element.text or ""


def safe_xmp(found: Xmp | None, omissions: set[Omission]) -> Xmp:
    """Returns the listed properties, and adds what is left out to `omissions`."""

    def leave_out(name: str) -> None:
        named = [kind for kind, pattern in _NAMED.items() if pattern.match(name)]
        omissions.update(named or [Omission.UNLISTED] * (not _STORAGE.match(name)))

    def cleaned(value: Value) -> Value | None:
        if isinstance(value, dict):
            fields = {name: cleaned(each) for name, each in value.items() if name[0] != "{"}
            return {name: each for name, each in fields.items() if each} or None
        if isinstance(value, Items):
            pairs = [(cleaned(each), language) for each, language in zip(value.values, value.languages, strict=True)]
            values = tuple(each for each, _ in pairs if each)
            return Items(value.kind, values, tuple(language for each, language in pairs if each)) if values else None
        if not is_prose(value):
            omissions.add(Omission.UNLISTED)
        return value if value.strip() and is_prose(value) else None

    if found is None:
        omissions.add(Omission.MALFORMED)
        return {}
    listed = LISTED | PLACE | FRAMING
    for name in found.keys() - listed:
        leave_out(name)
    return {name: kept for name, value in found.items() if name in listed and (kept := cleaned(value))}


def xmp_bytes(xmp: Mapping[str, Value]) -> bytes:
    if not xmp:
        return b""
    prefixes = sorted({name.partition(":")[0] for name in _names_in(dict(xmp))} - {"rdf"})
    declared = "".join(f' xmlns:{prefix}="{NAMESPACES[prefix]}"' for prefix in prefixes)
    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        f'<rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">{_description(xmp, declared)}</rdf:RDF>'
        '</x:xmpmeta>\n<?xpacket end="w"?>'
    ).encode()


def _names_in(value: Value) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    for each in value.values() if isinstance(value, dict) else value.values if isinstance(value, Items) else ():
        yield from _names_in(each)


def _description(fields: Mapping[str, Value], declared: str) -> str:
    # Simple values are attributes, because Android's reader of gain maps looks for no other form.
    nested = "".join(_element(name, value) for name, value in fields.items() if not isinstance(value, str))
    return f'<rdf:Description rdf:about=""{declared}{_attributes(fields)}>{nested}</rdf:Description>'


def _attributes(fields: Mapping[str, Value]) -> str:
    return "".join(f' {name}="{_escaped(value)}"' for name, value in fields.items() if isinstance(value, str))


def _element(name: str, value: Value, language: str | None = None) -> str:
    if isinstance(value, str):
        return f"<{name}{_attributes({'xml:lang': language} if language else {})}>{_escaped(value)}</{name}>"
    if isinstance(value, Items):
        languages = value.languages or [None] * len(value.values)
        items = "".join(_element("rdf:li", *each) for each in zip(value.values, languages, strict=True))
        return f"<{name}><rdf:{value.kind}>{items}</rdf:{value.kind}></{name}>"
    if all(isinstance(each, str) for each in value.values()):
        return f"<{name}{_attributes(value)}/>"
    return f'<{name} rdf:parseType="Resource">{"".join(_element(*each) for each in value.items())}</{name}>'


def _escaped(text: str) -> str:
    """In an attribute, a parser would turn a plain tab or line break into a space."""
    return html.escape(text).translate({code: f"&#{code};" for code in b"\t\n\r"})
