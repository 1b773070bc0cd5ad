class SpectaxonError(ValueError):
    """Something the user can put right. The message is one line, with the cause and the remedy."""


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split()) or type(error).__name__
