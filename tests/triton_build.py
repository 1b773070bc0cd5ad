"""Builds the Triton kernel for real GPUs, without one, and prints what each build spills, as JSON.

    python tests/triton_build.py sm_80 sm_86 sm_90

LDL and STL count the loads and stores of spilt registers in the whole kernel, and FFMA the fused
multiply-adds.
"""

import json
import re
import subprocess
import sys
import tempfile

import triton
from triton.backends.compiler import GPUTarget

from spectaxon.training.kernels.cuda import launch_options, train_members

TOPOLOGIES = [[30], [60], [120], [30, 30], [60, 60], [120, 120]]


def built(hidden, architecture):
    """As a real launch would: torch's tensors are aligned to 16 bytes, and `rows` is a multiple of 16."""
    constants, options = launch_options([744, *hidden, 51])
    kinds = dict.fromkeys(train_members.arg_names, "*fp32") | dict.fromkeys(constants, "constexpr")
    kinds |= {"order": "*i32", "epochs": "i32", "count": "i32", "rows": "i32"}
    aligned = {
        (parameter.num,): [["tt.divisibility", 16]]
        for parameter in train_members.params
        if not (parameter.is_constexpr or parameter.do_not_specialize)
    }
    source = triton.compiler.ASTSource(train_members, kinds, constants, aligned)
    cubin = triton.compile(source, GPUTarget("cuda", int(architecture[3:]), 32), options).asm["cubin"]
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(cubin)
        file.flush()
        dump = [triton.knobs.nvidia.cuobjdump.path, "-res-usage", "-sass", file.name]
        listing = subprocess.check_output(dump, text=True, stderr=subprocess.DEVNULL)
    counts = {name: len(re.findall(rf"\b{name}\b", listing)) for name in ("LDL", "STL", "FFMA")}
    return {
        "hidden": hidden,
        "for": architecture,
        "registers": int(re.search(r"REG:(\d+)", listing)[1]),
        **counts,
    }


if __name__ == "__main__":
    for architecture in sys.argv[1:]:
        for hidden in TOPOLOGIES:
            print(json.dumps(built(hidden, architecture)), flush=True)
