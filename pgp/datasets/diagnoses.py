"""ICD-10 categories from the noisy OCR of a prescription's diagnosis lines."""

import re

_DIGIT = r"[0-9OoIlS]"
# A code opens the text, follows a colon or semicolon, or stands in parentheses. A range, as in (I60-I67), is none.
_CODE = re.compile(
    rf"""(?: (?:^|[:;])\s* | \(\s* )
         (?P<letter>[A-Za-z0-9\['|]) (?P<digits>{_DIGIT}{{2}}) (?:[.,]?{_DIGIT}{{1,3}})? [*?†+]?
         (?= \s*\) | \s+- | \s*-\s | \s*;| \s*$ )""",
    re.VERBOSE,
)
_MISREAD_LETTERS = str.maketrans("1['|l05", "IIIIIOS")
_MISREAD_DIGITS = str.maketrans("OoIlS", "00115")


def diagnosis_codes(text: str) -> frozenset[str]:
    """Three-character categories, such as I10, from text like `Chẩn đoán: 110 - Tăng huyết áp; (LO8.0) Viêm da`.

    Subcodes are dropped: they would split a few hundred prescriptions into groups too small to count on.
    """
    codes = {
        match["letter"].translate(_MISREAD_LETTERS).upper() + match["digits"].translate(_MISREAD_DIGITS)
        for match in _CODE.finditer(text)
    }
    # T10, a fracture of the arm, is how OCR often reads I10, hypertension.
    return frozenset("I10" if code == "T10" and "huyết" in text else code for code in codes if code[0].isalpha())
