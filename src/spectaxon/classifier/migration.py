"""Checkpoints of format 1, as those of format 2."""

from torch import Tensor

from spectaxon.preprocess.pipeline import Options, Pipeline

EBV_UNIT = 0.2  # magnitudes per unit of the network's output


def from_format_1(old: Options) -> Options:
    """Everything that `old` holds: the classifier, and what resuming needs where it has that."""
    taxonomy, card = dict(old["taxonomy"]), old["card"]
    if taxonomy["notation"] == "mk":
        taxonomy |= {"values": [float(i) for i in range(len(taxonomy["classes"]))], "always_shown": ["ebv"]}
    ordered = "values" in taxonomy
    measures_ebv = card["measures_ebv"] and ordered

    new = {key: value for key, value in old.items() if key != "taxonomy"}
    new |= {"format_version": 2, "heads": _heads(old, taxonomy, measures_ebv)}
    new["card"] = {key: card[key] for key in ("simulated", "finished", "credits", "scores")}
    new["card"]["augment"] = old.get("config", {}).get("augment")
    new["card"]["domain"] = {
        "kind": card["kind"],
        "range": list(Pipeline(**old["preprocess"]).range),
        "instrument": "Gaia DR3" if card["gaia_dr3"] else "",
        "taxonomy": taxonomy["name"],
        "label_ranges": {"class": card["trained_range"]} if ordered else {},
        "rough": card["rough"],
    }

    renamed = {"prototypes": "prototypes.flux", "distance_limit": "prototypes.limit"}
    shortened: list[str] = []
    if old["model"] == "mlp":
        options = old["model_options"]
        paper = options["design"] == "paper"
        new["model"] = "network"
        new["model_options"] = {
            "backbone": "paper" if paper else "mlp",
            "arguments": {"hidden": options["hidden"]},
            "members": options["members"],
        }
        layers = [*(f"backbone.layers.{i}" for i in range(len(options["hidden"]))), "output"]
        for number, layer in enumerate(layers):
            renamed[f"model.weights.{number}"] = f"model.{layer}.weight"
            renamed[f"model.biases.{number}"] = f"model.{layer}.bias"
        # The last output was for E(B−V), even where nothing trained it.
        spare_output = not paper and not measures_ebv
        if spare_output:
            shortened = ["model.output.weight", "model.output.bias"]
        if old.get("optimizer_states") and not paper:
            new["optimizer_states"] = [_by_layer(old["optimizer_states"][0], len(layers), spare_output)]

    new["tensors"] = _tensors(old["tensors"], renamed, shortened)
    if "state_dict" in old:
        trained = {name.removeprefix("classifier."): tensor for name, tensor in old["state_dict"].items()}
        trained = _tensors(trained, renamed, shortened)
        new["state_dict"] = {f"classifier.{name}": tensor for name, tensor in trained.items()}
    if "config" in old:
        shown = {"always_shown": taxonomy.get("always_shown", [])}
        new["config"] = old["config"] | {"taxonomy": old["config"]["taxonomy"] | shown}
        new["hyper_parameters"] = {"settings": old["config"]["model"], "seed": old["config"]["seed"]}
    return new


def _heads(old: Options, taxonomy: Options, measures_ebv: bool) -> list[Options]:
    design = old["model_options"].get("design")
    classes = {"name": "class", "taxonomy": taxonomy, "temperature": float(old["tensors"]["temperature"])}
    if design == "paper":
        classes["outputs"] = "sigmoid"
    if "values" in taxonomy:
        classes["point"] = "mean" if design == "softmax" else "best"
    heads = [{"kind": "ordered" if "values" in taxonomy else "categorical", "options": classes}]
    if design == "softmax":
        heads.append({"kind": "no_class", "options": {}})
        if measures_ebv:
            heads.append(
                {"kind": "numeric", "options": {"name": "ebv", "unit": EBV_UNIT, "has_error": False}}
            )
    return heads


def _tensors(old: dict[str, Tensor], renamed: dict[str, str], shortened: list[str]) -> dict[str, Tensor]:
    new = {renamed.get(name, name): tensor for name, tensor in old.items() if name != "temperature"}
    for name in shortened:
        new[name] = new[name][..., :-1].contiguous()
    return new


def _by_layer(optimizer: Options, depth: int, spare_output: bool) -> Options:
    """The parameters were all weights and then all biases; now each layer's stand together."""
    state = {}
    for number, moments in optimizer["state"].items():
        is_bias, layer = divmod(number, depth)
        if spare_output and layer == depth - 1:
            moments = {key: x[..., :-1].contiguous() if x.ndim else x for key, x in moments.items()}
        state[2 * layer + is_bias] = moments
    return optimizer | {"state": state}
