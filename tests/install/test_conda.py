"""The manual's conda commands, as typed."""

import shutil
import subprocess
import sys

import pytest
import yaml

pytestmark = pytest.mark.install


@pytest.fixture(scope="module")
def conda(scratch):
    if found := shutil.which("conda"):
        return found
    if not shutil.which("micromamba"):
        pytest.skip("needs conda, or micromamba to install it")
    command = ["micromamba", "create", "-qy", "-p", scratch / "conda", "-c", "conda-forge", "conda"]
    subprocess.run(command, check=True, timeout=900)
    return scratch / "conda" / "bin" / "conda"


@pytest.fixture
def with_conda(conda, shell, clone):
    """Runs a script in the clone, keeping new environments out of the user's own conda."""
    private = {
        "CONDA_ENVS_PATH": clone.parent / "envs",
        "CONDA_REGISTER_ENVS": "false",
        "CONDA_CHANNELS": "conda-forge",
        "CONDA_QUIET": "true",
    }
    hook = f"eval \"$('{conda}' shell.bash hook)\"\n"
    return lambda script, **env: shell(hook + script, clone, **private, **env)


def test_the_environment_is_used_as_it_is(with_conda, block, clone):
    create, _ = block("conda env create -f environment.yml").split("make reproduce")
    printed = with_conda(
        f"{create}make setup\n"
        "papermill notebooks/regular-languages.ipynb ../executed.ipynb\n"
        "lengen train --language contains:1 --device reference --epochs 20 --out runs\n"
    )
    assert "1 of 1 networks ready" in printed
    assert not (clone / ".venv").exists()
    assert not with_conda("git status --porcelain")


@pytest.mark.slow
def test_the_environment_reproduces_the_book(with_conda, block, clone):
    with_conda(block("conda env create -f environment.yml"))
    assert (clone / "_build" / "html" / "chapters" / "provable.html").is_file()


def test_the_cuda_variant_differs_in_pytorch_alone(clone):
    def packages(name):
        *from_conda, from_pip = yaml.safe_load((clone / name).read_bytes())["dependencies"]
        return {spec for spec in (*from_conda, *from_pip["pip"]) if "torch" not in spec}

    assert packages("environment-cuda.yml") == packages("environment.yml")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only PyTorch's Linux wheel carries CUDA")
def test_the_cuda_variant_keeps_its_pytorch_and_trains(with_conda, block):
    printed = with_conda(
        block("conda env create -f environment-cuda.yml")
        + "make setup\n"
        + "python -c 'import torch; assert torch.version.cuda'\n"
        + "lengen train --language contains:1 --seeds 0:32 --epochs 20 --out runs\n"
    )
    assert "32 of 32 networks ready" in printed
