from support.model_store import *  # noqa: F403
