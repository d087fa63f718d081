"""Why something was not done. Each message is for a user."""


class Declined(Exception):
    pass


class Missing(Declined):
    pass


class NotNow(Declined):
    """It cannot be done as things stand."""


class TooManyGuesses(Declined):
    pass
