"""Reads what `export kubernetes` prints, and plays the kubelet for it in a folder."""

import base64
import re
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import kubernetes_validate
import yaml

from support.runner import Process, Runner, Spec

VOLUME = "/var/lib/feldera-run"
TOKEN = {"FELDERA_RUN_TOKEN": "opensesame"}

LABEL = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
DATA_KEY = re.compile(r"(?!\.\.|\.$)[-._a-zA-Z0-9]{1,253}")


class Manifest:
    def __init__(self, frun: Runner, spec: Spec, *flags: str, **options: Any) -> None:
        self.frun = frun
        result = frun.command("export", "kubernetes", frun.spec(spec), *flags, **options)
        self.text, self.stderr = result.stdout, result.stderr
        self.documents = list(yaml.safe_load_all(self.text))
        self.config_map, self.claim, self.job = self.documents
        self.pod = self.job["spec"]["template"]["spec"]
        (self.container,) = self.pod["containers"]
        self.volumes = {volume["name"]: volume for volume in self.pod["volumes"]}
        self.uid = str(uuid.uuid4())
        self.root = frun.folder / "node"
        self.volume = self.root / VOLUME[1:]
        self._mounted_with: Mapping[str, str] | None = None

    def validate(self, version: str = "1.37") -> None:
        """By Kubernetes' schemas, and by its rules for names, which they lack."""
        for document in self.documents:
            kubernetes_validate.validate(document, version, strict=True)
            assert LABEL.fullmatch(document["metadata"]["name"])
            assert all(map(LABEL.fullmatch, document["metadata"]["labels"].values()))
        assert LABEL.fullmatch(f"{self.job['metadata']['name']}-99999")
        assert all(map(DATA_KEY.fullmatch, self._data()))

    @property
    def files(self) -> dict[str, bytes]:
        """The ConfigMap's, by their paths in the spec's folder."""
        data = self._data()
        return {path.split("/", 1)[1]: data[key] for path, key in self._items("configMap").items()}

    @property
    def private_files(self) -> dict[str, str]:
        """Their keys in the Secret, by their paths in the spec's folder."""
        return {path.split("/", 1)[1]: key for path, key in self._items("secret").items()}

    @property
    def secret_variables(self) -> dict[str, bool]:
        """Whether each is required."""
        references = [entry["valueFrom"].get("secretKeyRef") for entry in self.container["env"]]
        return {key["key"]: not key.get("optional") for key in references if key}

    def start(self, secret: Mapping[str, str] = TOKEN, index: int = 0) -> Process:
        """A new pod, with its paths under `root`, and on a free port of loopback."""
        if secret != self._mounted_with:  # Another pod may be reading the files.
            self._mount_spec(secret)
            self._mounted_with = secret
        self.volume.mkdir(parents=True, exist_ok=True)
        fields = {
            "metadata.annotations['batch.kubernetes.io/job-completion-index']": str(index),
            "metadata.labels['batch.kubernetes.io/controller-uid']": self.uid,
        }
        env = {
            entry["name"]: fields[entry["valueFrom"]["fieldRef"]["fieldPath"]]
            for entry in self.container["env"]
            if "fieldRef" in entry["valueFrom"]
        }
        for name, required in self.secret_variables.items():
            if required or name in secret:
                env[name] = secret[name]
        args = [
            re.sub(r"\$\$|\$\((\w+)\)", lambda m: env.get(m[1], m[0]) if m[1] else "$", arg)
            for arg in self.container["args"]
        ]
        args = [re.sub(r"(^|=)(?=/(etc|var/lib)/feldera-run)", rf"\1{self.root}", a) for a in args]
        args = [re.sub(r"^--listen=0\.0\.0\.0:\d+", "--listen=127.0.0.1:0", a) for a in args]
        return self.frun.launch(*args, env=env, cwd=self.root / self.container["workingDir"][1:])

    def _data(self) -> dict[str, bytes]:
        text = {key: value.encode() for key, value in self.config_map.get("data", {}).items()}
        binary = self.config_map.get("binaryData", {})
        return text | {key: base64.b64decode(value) for key, value in binary.items()}

    def _items(self, kind: str) -> dict[str, str]:
        sources = [source.get(kind, {}) for source in self.volumes["spec"]["projected"]["sources"]]
        return {item["path"]: item["key"] for one in sources for item in one.get("items", [])}

    def _mount_spec(self, secret: Mapping[str, str]) -> None:
        """As the kubelet does: new files, behind links."""
        (mount,) = [one for one in self.container["volumeMounts"] if one["name"] == "spec"]
        folder = self.root / mount["mountPath"][1:]
        shutil.rmtree(folder, ignore_errors=True)
        data = self._data()
        files = {path: data[key] for path, key in self._items("configMap").items()}
        files |= {path: secret[key].encode() for path, key in self._items("secret").items()}
        for path, content in files.items():
            self.frun.write(str(folder / "..data" / path), content)
        for top in {Path(path).parts[0] for path in files}:
            (folder / top).symlink_to(Path("..data", top))
