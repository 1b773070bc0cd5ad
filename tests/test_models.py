import numpy as np
import pytest
import torch
from scipy.optimize import minimize_scalar
from scipy.stats import norm

from spectaxon.models.heads.categorical import Categorical
from spectaxon.models.heads.ordered import gaussian_targets
from spectaxon.models.network import Network
from spectaxon.models.template import TemplateClassifier, paper_probability
from spectaxon.taxonomy import Taxonomy

SCALES = ["fixed", "additive", "multiplicative"]


def reflectances(*shape, spread=0.05, seed=0):
    return 1 + spread * torch.randn(
        *shape, generator=torch.Generator().manual_seed(seed), dtype=torch.float64
    )


def residual(scale, template, flux, c):
    return template - {"fixed": flux, "additive": c - 1 + flux, "multiplicative": c * flux}[scale]


@pytest.mark.parametrize("scale", SCALES)
def test_delta_and_c_are_those_of_a_numerical_fit_over_the_shared_bands(scale):
    flux, templates = reflectances(4, 9), reflectances(3, 9, seed=1)
    good, known = reflectances(4, 9, seed=2) > 0.96, reflectances(3, 9, seed=3) > 0.93
    output = TemplateClassifier(templates, scale=scale, known=known).predict(
        flux.masked_fill(~good, torch.nan), good
    )["class"]
    for j, k in np.ndindex(4, 3):
        both = good[j] & known[k]
        rms = lambda c: float(residual(scale, templates[k, both], flux[j, both], c).square().mean().sqrt())  # noqa: B023, E731
        best = minimize_scalar(rms, bounds=(0.5, 1.5), options={"xatol": 1e-9})
        assert output.per_class["delta"][j, k].item() == pytest.approx(best.fun, abs=1e-7)
        if scale != "fixed" and k == output.per_class["delta"][j].argmin():
            assert output.per_class["c"][j, k].item() == pytest.approx(best.x, abs=1e-5)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("masked", [False, True])
def test_gradients_reach_inputs_templates_and_weights(scale, masked):
    model = TemplateClassifier(reflectances(3, 5, seed=1), scale=scale)
    good = reflectances(4, 5, seed=2) > 0.95 if masked else None

    def delta(flux, templates, log_weights):
        return torch.func.functional_call(
            model, {"templates": templates, "log_weights": log_weights}, (flux, good)
        )

    arguments = reflectances(4, 5), reflectances(3, 5, seed=1), reflectances(5, seed=3)
    assert torch.autograd.gradcheck(delta, [x.requires_grad_() for x in arguments])


@pytest.mark.parametrize("scale", SCALES)
def test_the_gradient_is_finite_at_a_perfect_match(scale):
    templates = reflectances(3, 9).float()
    flux, model = templates.clone().requires_grad_(), TemplateClassifier(templates, scale=scale)
    (model(flux).sum() + model.logits(flux).softmax(1)[0, 0]).backward()
    assert flux.grad.isfinite().all() and model.templates.grad.isfinite().all()


@pytest.mark.parametrize("scale", SCALES)
def test_float32_ranks_close_templates_as_float64_does(scale, device):
    flux, templates = (
        reflectances(20_000, 9, spread=0.003).float(),
        reflectances(26, 9, spread=0.003, seed=1).float(),
    )
    x, t = flux.double()[:, None], templates.double()
    c = (x * t).sum(2, keepdim=True) / (x * x).sum(2, keepdim=True)
    c = c if scale == "multiplicative" else 1 + (t - x).mean(2, keepdim=True)
    expected = residual(scale, t, x, c).square().mean(2).argsort(1)
    model = TemplateClassifier(templates, scale=scale).to(device)
    assert torch.equal(model.nearest(flux.to(device)).cpu(), expected[:, 0])
    assert (model(flux.to(device)).argsort(1)[:, :3].cpu() == expected[:, :3]).float().mean() > 0.9999


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(("bands", "level"), [(9, 1), (744, 1), (9, 1e-25), (9, 1e25)])
def test_nearest_is_the_float64_answer_with_and_without_a_mask(scale, bands, level, device):
    flux = (reflectances(3000, bands) * (level if scale == "multiplicative" else 1)).float().to(device)
    model = TemplateClassifier(reflectances(30, bands, seed=1).float(), scale=scale).to(device)
    for good in (None, (reflectances(3000, bands, seed=2) > 0.92).to(device)):
        assert torch.equal(model.nearest(flux, good), model(flux.double(), good).argmin(1))


def test_a_class_takes_its_nearest_template_and_one_without_any_is_impossible():
    templates = torch.tensor([[0.0, 0.0], [3.0, 3.0], [1.0, 1.0]])
    model = TemplateClassifier(templates, owners=[0, 0, 2], n_classes=3)
    flux = torch.tensor([[2.5, 2.5]])
    assert model(flux).tolist() == [[0.5, float("inf"), 1.5]]
    assert model.nearest(flux).tolist() == [0]
    assert model.logits(flux).softmax(1)[0, 1] == 0


def test_the_papers_p_is_the_two_sided_normal_tail():
    delta = np.array([0.0, 0.02, 0.05, 0.11])
    np.testing.assert_allclose(
        paper_probability(torch.from_numpy(delta)), 2 * norm.sf(delta / delta.std(ddof=1))
    )


def papers_network(members):
    head = Categorical(name="class", taxonomy=Taxonomy(name="three", classes=list("abc")), outputs="sigmoid")
    return Network(5, [head], backbone="paper", arguments={"hidden": [4]}, members=members)


def test_the_network_has_no_biases_and_equation_5_is_half_the_sum():
    mlp = papers_network(2)
    flux, target = reflectances(6, 5).float(), torch.eye(3).repeat(2, 1)
    first, second = (layer[1].detach().numpy() for layer in mlp.parameters())
    output = 1 / (1 + np.exp(-(1 / (1 + np.exp(-flux.numpy() @ first))) @ second))
    expected = 0.5 * np.square(output - target.numpy()).sum(1)
    np.testing.assert_allclose(mlp.loss(flux, flux > 0, {"class": target})[1].detach(), expected, rtol=1e-5)
    assert len(list(mlp.parameters())) == 2


def test_a_member_does_not_depend_on_the_size_of_the_ensemble():
    one, three = (papers_network(n).output.weight for n in (1, 3))
    assert torch.equal(one[0], three[0]) and not torch.equal(three[0], three[1])


def test_targets_are_gaussians_that_sum_to_one():
    density = norm.pdf(np.arange(51), 10.5, 0.7)
    np.testing.assert_allclose(
        gaussian_targets(torch.tensor([10.5]), 51, 0.7)[0], density / density.sum(), atol=1e-7
    )
