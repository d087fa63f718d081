"""Single sign-on with OpenID Connect: the provider, the attempts under way, and whose account a sign-on opens."""
