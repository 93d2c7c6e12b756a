from urllib.parse import parse_qsl, urlsplit, urlunsplit

from .. import Async, Keep, connect_async
from .._errors import invalid


def client_for(keep: Keep[Async] | None, uri: str | None, *names: str) -> tuple[Keep[Async], dict[str, str]]:
    """The client that was given, or one for `uri`, with those options of its query that are among `names`.

    `turnkeep://host:port` is plain HTTP, and a scheme that ends in `+https` is HTTPS.
    """
    if keep is not None:
        if uri is not None or not isinstance(keep, Keep) or not isinstance(keep._transport, Async):
            raise invalid("keep", "must be what connect_async() returns, and cannot go with a uri")
        return keep, {}
    parts = urlsplit(uri or "")
    options = dict(parse_qsl(parts.query, keep_blank_values=True))
    for name in options.keys() - names:
        raise invalid("uri", f"has no option {name!r}; it takes {', '.join(names) or 'none'}")
    scheme = "https" if parts.scheme.endswith("https") else "http"
    return connect_async(urlunsplit((scheme, parts.netloc, parts.path, "", "")) if parts.netloc else None), options
