"""The styles and numbering that a DOCX paragraph inherits."""

from xml.etree.ElementTree import Element


def get_values(properties: Element | None) -> dict[str, str]:
    """Map each child's tag to its `val` attribute. A boolean property without one is true."""
    return {} if properties is None else {child.tag: child.get("val", "1") for child in properties}


def is_true(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")


def read_properties(element: Element) -> dict[str, str]:
    """Return the properties of a paragraph or style that affect the extracted text."""
    values = get_values(element.find("pPr")) | get_values(element.find("pPr/numPr"))
    values |= get_values(element.find("rPr"))
    names = ("pStyle", "jc", "pageBreakBefore", "numId", "ilvl", "vanish")
    return {name: values[name] for name in names if name in values}


class StyleSheet:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._elements = {style.get("styleId", ""): style for style in styles.findall("style")}
        self._resolved: dict[str, dict[str, str]] = {}
        default_style = styles.find("style[@type='paragraph'][@default='1']")
        self.default_style_id = "" if default_style is None else default_style.get("styleId", "")
        level_texts = {
            definition.get("abstractNumId"): _read_level_texts(definition)
            for definition in numbering.findall("abstractNum")
        }
        self._lists = {
            instance.get("numId"): (
                _read_level_texts(instance),
                level_texts.get(get_values(instance).get("abstractNumId"), {}),
            )
            for instance in numbering.findall("num")
        }

    def resolve_style(self, style_id: str) -> dict[str, str]:
        """Return a style's name and properties, including those inherited through `basedOn`."""
        chain: dict[str, dict[str, str]] = {}
        while style_id in self._elements and not (style_id in self._resolved or style_id in chain):
            element = self._elements[style_id]
            values = get_values(element)
            chain[style_id] = read_properties(element) | {"name": values.get("name", "")}
            style_id = values.get("basedOn", "")
        properties = self._resolved.get(style_id, {})
        for derived_id in reversed(chain):
            properties = self._resolved[derived_id] = properties | chain[derived_id]
        return properties

    def list_names(self) -> set[str]:
        return {get_values(element).get("name", "") for element in self._elements.values()}

    def get_list_label(self, properties: dict[str, str]) -> str:
        """Return the text, such as `Q.`, that automatic numbering puts before a paragraph."""
        overrides, level_texts = self._lists.get(properties.get("numId", "0"), ({}, {}))
        level = properties.get("ilvl", "0")
        return overrides.get(level, level_texts.get(level, ""))

    def is_hidden(self, run_values: dict[str, str], is_paragraph_hidden: bool) -> bool:
        if "vanish" in run_values:
            return is_true(run_values["vanish"])
        style_value = self.resolve_style(run_values.get("rStyle", "")).get("vanish")
        if style_value is None:
            return is_paragraph_hidden
        # `vanish` is a toggle property: set in both styles, it cancels itself.
        return is_true(style_value) and not is_paragraph_hidden


def _read_level_texts(definition: Element) -> dict[str, str]:
    return {
        level.get("ilvl", "0"): get_values(level).get("lvlText", "")
        for level in definition.iterfind(".//lvl")
    }
