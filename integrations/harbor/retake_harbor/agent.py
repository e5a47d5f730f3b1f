"""The agent that Harbor installs, runs and collects."""

import shlex
import shutil
import uuid
from pathlib import Path, PurePosixPath
from typing import ClassVar, override
from urllib.parse import urlsplit

from harbor.agents.agent_auth_resolution import ModelConnectionSpec
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import (
    AgentAuthenticationError,
    ApiRateLimitError,
    ApiUsageLimitError,
    BaseInstalledAgent,
    ContextWindowExceededError,
    ModelNotFoundError,
    NonZeroAgentExitCodeError,
    UnknownApiError,
    UnsupportedModelParametersError,
)
from harbor.agents.options import InstalledAgentOptions
from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.models.agent.context import AgentContext
from harbor.models.trajectories import Trajectory
from pydantic import Field

INSTALLED = PurePosixPath("/installed-agent")
BINARY = INSTALLED / "retake"
SCRIPT = INSTALLED / "trial.sh"
RUNS = INSTALLED / "runs"

FINISH_SECONDS = 300
HAS_CERTIFICATES = (
    "test -s /etc/ssl/certs/ca-certificates.crt -o -s /etc/pki/tls/certs/ca-bundle.crt"
)

# The presets that Harbor knows by the same name, and the path of each one's API.
# With an address, Harbor's openai means any compatible server, and so no preset.
PRESET_PATHS = {
    "anthropic": "/v1",
    "azure": "/openai/v1",
    "deepseek": "",
    "gemini": "/v1beta/openai",
    "groq": "/openai/v1",
    "mistral": "/v1",
    "ollama": "/v1",
    "openrouter": "/api/v1",
}

# Harbor decides by an exception's class whether to retry, and whether a reward counts.
CAUSES: dict[str, type[NonZeroAgentExitCodeError]] = {
    "refused the key": AgentAuthenticationError,
    "wants a key": AgentAuthenticationError,
    "needs a key": AgentAuthenticationError,
    "has no model": ModelNotFoundError,
    "is out of credit": ApiUsageLimitError,
    "is limiting requests": ApiRateLimitError,
    "too long for the model": ContextWindowExceededError,
}
STATUSES: dict[int, type[NonZeroAgentExitCodeError]] = {
    2: UnsupportedModelParametersError,
    3: UnknownApiError,
}


class RetakeOptions(InstalledAgentOptions):
    """What ``--agent-kwarg`` can set."""

    binary: str = Field("retake", description="A static Linux build, as a path or on the PATH.")
    flags: str = Field("", description="More flags for retake run, such as --compress off.")


class Retake(BaseInstalledAgent):
    """Leaves trajectory.json, session.bundle and retake.txt in the trial's agent logs."""

    capabilities = AgentCapabilities(
        atif=True, base_url=True, native_config=True, reasoning_effort=True
    )
    MODEL_CONNECTION = ModelConnectionSpec(
        default_provider="openai", base_url_destination_names={"default": None}
    )
    options_model: ClassVar[type[RetakeOptions]] = RetakeOptions
    options: RetakeOptions

    @staticmethod
    @override
    def name() -> str:
        return "retake"

    @override
    def get_version_command(self) -> str:
        return f"{BINARY} --version"

    @override
    def parse_version(self, stdout: str) -> str:
        return stdout.split()[-1]

    @override
    async def install(self, environment: BaseEnvironment) -> None:
        binary = shutil.which(Path(self.options.binary).expanduser())
        if binary is None:
            raise RuntimeError(
                f"{self.options.binary} is no program on this machine; "
                "name a Linux build of retake with --agent-kwarg binary=PATH"
            )
        await self.ensure_system_dependencies(environment, ("bash",))
        if (await environment.exec(HAS_CERTIFICATES)).return_code != 0:
            await self.ensure_system_dependencies(environment, ("ca_certificates",))
        await environment.upload_file(Path(binary).resolve(), str(BINARY))
        tried = await environment.exec(f"chmod 755 {BINARY} && {BINARY} --version", user="root")
        if tried.return_code != 0:
            raise RuntimeError(
                f"{binary} does not run in the environment ({tried.stderr or tried.stdout}); "
                "build it with CGO_ENABLED=0, GOOS=linux and the environment's GOARCH"
            )

    @override
    async def configure(self, environment: BaseEnvironment) -> None:
        await environment.upload_file(Path(__file__).with_name(SCRIPT.name), str(SCRIPT))
        await self.exec_as_root(environment, f"chmod 755 {SCRIPT} && mkdir -p -m 1777 {RUNS}")

    @override
    async def run(
        self, instruction: str, environment: BaseEnvironment, context: AgentContext
    ) -> None:
        flags, key = self._connection()
        if self.options.reasoning_effort:
            flags += ["--effort", self.options.reasoning_effort]
        flags += shlex.split(self.options.flags)
        home = await self._make_home(environment, self.render_instruction(instruction))
        try:
            result = await environment.exec(self._command("run", *flags), env=home | key)
        finally:
            # Harbor's timeout cancels this coroutine, but not the process.
            await self._finish(environment, home)
        raise_for_status(result)

    @override
    def populate_context_post_run(self, context: AgentContext) -> None:
        try:
            text = (self.logs_dir / "trajectory.json").read_bytes()
            totals = Trajectory.model_validate_json(text).final_metrics
        except (OSError, ValueError) as error:
            self.logger.warning("No token counts from retake: %s", error)
            return
        if totals is not None:
            context.n_input_tokens = totals.total_prompt_tokens
            context.n_cache_tokens = totals.total_cached_tokens
            context.n_output_tokens = totals.total_completion_tokens
            context.cost_usd = totals.total_cost_usd

    def _connection(self) -> tuple[list[str], dict[str, str]]:
        """Return the flags that reach the model, and its key's variable if there is one."""
        connection = self.model_connection
        if not connection.model_id:
            raise ModelNotFoundError("retake needs a model; name one with --model PROVIDER/NAME")
        where, variable = route(connection.provider or "openai", connection.user_supplied_base_url)
        key = {variable: connection.api_key} if connection.api_key else {}
        return ["--model", connection.model_id, *where], key

    async def _make_home(self, environment: BaseEnvironment, instruction: str) -> dict[str, str]:
        """Make a store for one run, so that its last session is that run's."""
        home = RUNS / uuid.uuid4().hex
        files = {"instruction": instruction}
        if isinstance(config := self.config_source, Path):
            files["config.toml"] = config.read_text(encoding="utf-8")
        elif config is not None:
            raise ValueError("retake's config is TOML; name a file with --agent-kwarg config=PATH")
        await self.exec_as_agent(environment, f"mkdir -m 700 {home}")
        for name, content in files.items():
            await self._upload_config_text(
                environment, content=content, remote_path=str(home / name), filename=name
            )
        return {"RETAKE_HOME": str(home)}

    async def _finish(self, environment: BaseEnvironment, home: dict[str, str]) -> None:
        """Export the session. A failure here must not hide how the run ended."""
        try:
            await self.exec_as_agent(
                environment, self._command("finish"), env=home, timeout_sec=FINISH_SECONDS
            )
        except Exception as error:  # noqa: BLE001 - each sandbox has errors of its own
            self.logger.warning("Cannot export retake's session: %s", error)

    def _command(self, verb: str, *flags: str) -> str:
        return shlex.join(["bash", str(SCRIPT), verb, str(self.environment_logs_dir), *flags])


def route(provider: str, base_url: str | None) -> tuple[list[str], str]:
    """Return the flags that choose the server, and the variable that holds its key."""
    variable = "AZURE_OPENAI_API_KEY" if provider == "azure" else f"{provider.upper()}_API_KEY"
    if not base_url:
        return ["--provider", provider], variable
    if provider not in PRESET_PATHS:
        return ["--base-url", base_url], "OPENAI_API_KEY"
    # The providers' own SDKs add this path, so their variables leave it out.
    url = urlsplit(base_url)
    path = url.path.rstrip("/")
    if not path or (provider == "anthropic" and not path.endswith("/v1")):
        path += PRESET_PATHS[provider]
    return ["--provider", provider, "--base-url", url._replace(path=path).geturl()], variable


def raise_for_status(result: ExecResult) -> None:
    """Raise unless retake ended by itself. Work that stopped at a limit is still graded."""
    if result.return_code in (0, 1):
        return
    output = f"\n{result.stdout or ''}{result.stderr or ''}"
    message = output.rpartition("\nretake: ")[2].strip()
    usual = STATUSES.get(result.return_code, NonZeroAgentExitCodeError)
    error = next((error for words, error in CAUSES.items() if words in message), usual)
    raise error(f"retake exited with {result.return_code}: {message}")
