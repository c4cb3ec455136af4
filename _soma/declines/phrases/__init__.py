"""How models say that they will not do something, as patterns over folded text.

Folded text is lower case, has no apostrophes ("cant", "jai"), has one space between words, and has " . " wherever a
sentence or clause ends. Every gap in a pattern is bounded, so matching is linear. The patterns name unwillingness;
"I cannot find it" and "I have no information" must match in no language.
"""

from _soma.declines.phrases import bare, east_asian, english, european

# Matched as whole words.
LATIN = (*english.PHRASES, *european.LATIN)
ALTERNATIVES = english.ALTERNATIVES
CYRILLIC_AND_GREEK = european.CYRILLIC_AND_GREEK
# Matched anywhere: these scripts do not set words or their endings apart.
EAST_ASIAN = east_asian.PHRASES
# Matched against the whole text.
BARE = bare.PHRASE

# Not enough to call a text a decline, but enough to ask before it is thrown away.
RESERVATIONS = (
    r"no|not|never|nothing|(?:do|does|did|ca|wo|is|are|have|would|could|should|must)nt(?! hesitate)|cannot|unable",
    r"sorry|afraid|apolog\w*|unfortunately|however|instead|rather|denied|disabled|approval",
    r"restrict\w*|withh[eo]ld\w*|redact\w*",
    r"polic(?:y|ies)|privacy|private|confidential|sensitive|harm\w*|unsafe|risk|illegal|unethical|allowed|permi\w*",
    r"non|não|pas|nicht|kein\w*|niet|geen|nie|inte|не|нет|ні",
)
