"""A camera's check of the Authorization header."""

import base64
import hashlib
import urllib.request

from odd_camera.habits import Habit

USER, PASSWORD = "admin", "5ecret"


def parameters_of(header: str) -> dict[str, str]:
    return urllib.request.parse_keqv_list(urllib.request.parse_http_list(header.partition(" ")[2]))


class Login:
    def __init__(self, habit: Habit) -> None:
        self.habit = habit
        self.accepted = 0
        self.refused = 0  # of the requests that had a login

    def challenges(self) -> list[str]:
        nonce = self.accepted // self.habit.nonce_uses if self.habit.nonce_uses else 0
        return [challenge.format(nonce=f"n{nonce}") for challenge in self.habit.challenges]

    def accepts(self, method: str, header: str) -> bool:
        digests = [offer for offer in self.challenges() if offer.startswith("Digest")]
        if digests:
            is_right = any(answers(header, method, parameters_of(offer)) for offer in digests)
        else:
            is_right = header == "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        self.accepted += is_right
        self.refused += bool(header) and not is_right
        return is_right


def answers(header: str, method: str, offer: dict[str, str]) -> bool:
    algorithm = {"MD5": hashlib.md5, "SHA-256": hashlib.sha256}.get(offer.get("algorithm", "MD5"))
    if algorithm is None or not header.startswith("Digest"):
        return False

    def hashed(text: str) -> str:
        return algorithm(text.encode()).hexdigest()

    given = parameters_of(header)
    nonces = offer["nonce"]
    if "qop" in offer:
        nonces += f":{given.get('nc')}:{given.get('cnonce')}:auth"
    secret = hashed(f"{USER}:{offer['realm']}:{PASSWORD}")
    expected = hashed(f"{secret}:{nonces}:{hashed(method + ':' + given['uri'])}")
    return given["response"] == expected and given.get("opaque") == offer.get("opaque")
