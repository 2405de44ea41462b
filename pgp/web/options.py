"""The flags of `pgpnet serve`."""

from dataclasses import dataclass

from pgp.flags import Options, flag


@dataclass(frozen=True, kw_only=True)
class ServeOptions(Options):
    """Serve a page that counts pills, adds drugs and checks doses from a phone's browser."""

    gallery: str | None = flag(None, "the folder of drugs and saved doses, made if need be; by default my-pills")
    weights: str | None = flag(None, "a trained .pt or .onnx file, which names the drugs if there is no --gallery")
    port: int = flag(8000, "0 takes any free one", within=(0, 65535))
    lan: bool = flag(False, "let phones on this network in, by a QR code")
