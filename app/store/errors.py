"""Why something was not done. Each message is for a user."""


class Declined(Exception):
    pass


class Missing(Declined):
    pass


class NotNow(Declined):
    """It cannot be done as things stand."""


class Unavailable(Declined):
    """The server cannot do it just now."""


class TooManyGuesses(Declined):
    pass
