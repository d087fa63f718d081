"""Why something was not done. Each message is for a user."""


class Declined(Exception):
    pass


class Missing(Declined):
    pass


class NotAllowed(Declined):
    """Their role lets them make the request, but not for this thing."""


class NotNow(Declined):
    """It cannot be done as things stand."""


class Unavailable(Declined):
    """The server cannot do it just now."""


class TooManyGuesses(Declined):
    pass
