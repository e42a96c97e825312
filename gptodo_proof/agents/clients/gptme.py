"""gptme. It has no hooks; its GPTME_VERIFY_COMPLETION command calls `verify` on its log."""

from gptodo_proof.agents.clients.base import Client


class Gptme(Client):
    title = "gptme"
    shell_variables = ("GPTME_LOGDIR",)
