"""Opening the pickles of earlier releases."""


def upgraded(state: dict[str, object]) -> dict[str, object]:
    raise NotImplementedError
