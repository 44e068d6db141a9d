import numpy as np
import pytest

import nearside
import plain
from nearside import Gauge
from plain import LATTICE, SHAPE, assert_close


def test_links_are_indexed_by_t_z_y_x_and_direction():
    gauge = Gauge.random((2, 4, 6, 8), seed=5)
    links = gauge.links
    assert links.shape == (8, 6, 4, 2, 4, 3, 3)
    loops = [[(mu, 1), (nu, 1), (mu, -1), (nu, -1)] for mu in range(4) for nu in range(mu)]
    traces = [np.einsum("...ii", plain.path_product(links, loop)).real for loop in loops]
    assert gauge.plaquette == pytest.approx(np.mean(traces) / 3, abs=1e-14)
    with pytest.raises(ValueError, match="read-only"):
        links[0] = 0
    assert Gauge.unit(LATTICE).plaquette == 1


def test_links_of_any_layout_and_type_are_converted(gauge):
    links = gauge.links
    for given in (links.tolist(), np.asfortranarray(links), links.astype(">c16")):
        assert np.array_equal(Gauge(given).links, links)
    assert_close(Gauge(links.astype(np.complex64)).links, links, 1e-7)
    assert Gauge(np.broadcast_to(np.eye(3, dtype=int), links.shape)).plaquette == 1


def test_wrong_links_are_refused(gauge):
    links = gauge.links
    with pytest.raises(ValueError, match=r"not \(T, Z, Y, X, 4, 3, 3\)"):
        Gauge(np.moveaxis(links, 4, 0)[..., :2, :])
    with pytest.raises(ValueError, match="box"):
        Gauge(links, lattice=(6, 4, 4, 4))
    with pytest.raises(nearside.BadDataError, match=r"SU\(3\)"):
        Gauge(2 * links)
    with pytest.raises(TypeError, match="numbers"):
        Gauge("conf.lime")


@pytest.mark.parametrize(
    ("lattice", "error", "words"),
    [
        ((4, 4, 4), ValueError, "four numbers"),
        ((4, 4, 4, -4), ValueError, "from 0 to"),
        ((4, 4, 4, 2**32 + 4), ValueError, "from 0 to"),
        ((4, 4, 4, 4.5), TypeError, "an integer"),
        ((4, 4, 4, 5), nearside.BadArgumentError, "must be even"),
        ((1024, 1024, 1024, 1024), MemoryError, "gauge field"),
    ],
)
def test_wrong_lattices_are_refused(lattice, error, words):
    with pytest.raises(error, match=words):
        Gauge.unit(lattice)


@pytest.mark.parametrize(("name", "start"), [("a é.lime", b"\x45\x67"), ("a.nersc", b"BEGIN")])
def test_a_saved_field_loads_again(gauge, tmp_path, name, start):
    gauge.save(tmp_path / name, label="a test")
    assert (tmp_path / name).read_bytes().startswith(start)
    assert_close(Gauge.load(tmp_path / name).links, gauge.links, 1e-15)


def test_errors_of_files_have_the_librarys_message(gauge, tmp_path):
    path = tmp_path / "conf"
    with pytest.raises(OSError, match=r"conf.*No such file"):
        Gauge.load(path)
    with pytest.raises(ValueError, match="null"):
        Gauge.load("conf\0.lime")
    with pytest.raises(ValueError, match="one of 'ildg', 'nersc'"):
        gauge.save(path, format="milc")
    gauge.save(path)
    path.write_bytes(path.read_bytes().replace(b"<suma>", b"<suma>1")[:-200])
    with pytest.raises(nearside.BadDataError, match="conf"):
        Gauge.load(path)


def test_a_chain_in_pieces_is_the_commands(program, tmp_path):
    program("generate --lattice 4^4 --beta 5.7 --thermalize 5 --seed 9 --output conf")
    gauge = Gauge.generate((4, 4, 4, 4), 5.7, 2, seed=9).heat_bath(5.7, 3)
    assert gauge.step == 5
    assert np.array_equal(gauge.links, Gauge.load(tmp_path / "conf").links)
    with pytest.raises(ValueError, match="steps must be above 0"):
        gauge.heat_bath(5.7, 0)


def test_smearing(gauge):
    given = plain.random_complex((2, *SHAPE))
    psi = given[1]
    for _ in range(5):
        neighbours = sum(sum(plain.hops(gauge.links, psi, mu)) for mu in range(3))
        psi = psi + 1.5**2 / 20 * (neighbours - 6 * psi)
    assert_close(gauge.smear(given, 1.5)[1], psi, 1e-14)
    assert np.array_equal(given, plain.random_complex((2, *SHAPE)))
