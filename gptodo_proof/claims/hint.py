"""The Stop hook's first question: is there anything in this message to check?"""

from gptodo_proof.text.fences import split_fences


def may_claim(text: str) -> bool:
    """True if `read_claim` finds a claim or there is a proof block, without loading the model."""
    if proof_blocks(text):
        return True
    from gptodo_proof.claims.reading import Reading

    reading = Reading(text)
    return any(map(reading.claims, reading.sentences))


def proof_blocks(text: str) -> list[str]:
    """The content of each fenced block marked `proof` or `json proof`."""
    return [
        content
        for info, content in split_fences(text)
        if info and info.lower().split() in (["proof"], ["json", "proof"])
    ]
