"""Arrays of other libraries."""

import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import certa

WAIT = "for (long long start = clock64(); clock64() - start < 200000000;) {}"
SLOW_FILL = 'extern "C" __global__ void fill(double* x) {' + WAIT + "x[threadIdx.x] = 1; }"
SLOW_COPY = 'extern "C" __global__ void copy(const double* x, double* y) {' + WAIT + "y[threadIdx.x] = x[threadIdx.x];}"


class Tensor:
    """All that certa may ask of an array library: this module stands in for one."""

    def __init__(self, array):
        self.array, self.shape, self.dtype = array, array.shape, array.dtype
        self.__dlpack_device__ = array.__dlpack_device__

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


def from_dlpack(source):
    return Tensor(np.from_dlpack(source))


def test_results_come_back_in_the_operands_library_and_nothing_is_held(device):
    values = np.arange(4, dtype="f4")
    product = certa.multiply(Tensor(values[::-1]), 0.5)
    assert isinstance(product, Tensor)
    assert_array_equal(product.array, np.float32([1.5, 1, 0.5, 0]), strict=True)
    alive = weakref.ref(values)
    del values
    gc.collect()
    assert alive() is None
    with pytest.raises(certa.InputError, match="Convert it"):
        certa.sum(Tensor(np.ones(2, "f2")))


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


@pytest.fixture
def torch(gpu):
    return pytest.importorskip("torch")


def test_a_cupy_array_goes_in_and_out_with_no_copy(cupy):
    x = cupy.arange(1 << 24, dtype="f8")
    pool = cupy.get_default_memory_pool()
    used = pool.used_bytes()
    with certa.Context("cuda") as context:
        assert certa.sum(x).get() == (1 << 23) * ((1 << 24) - 1)
        assert context.peak_memory < x.nbytes / 10
        doubled = certa.add(x, x)
        assert context.peak_memory < 1.1 * x.nbytes
        assert pool.used_bytes() == used
        address = cupy.zeros(1, "i8")
        certa.Kernel("__global__ void f(const double* x, long long* at) { *at = (long long)x; }", "f").launch(
            1, 1, doubled, address
        )
    assert isinstance(doubled, cupy.ndarray)
    assert address.get() == doubled.data.ptr
    assert bool((doubled == 2 * x).all())


@pytest.mark.parametrize("dtype", ["i4", "i8", "f4", "f8", "c8", "c16"])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
def test_a_cupy_result_has_numpys_type_and_shape(cupy, dtype, shape):
    x = np.arange(np.prod(shape)).astype(dtype).reshape(shape)
    assert_array_equal(certa.negative(cupy.asarray(x)).get(), -x, strict=True)


def test_a_view_of_a_cupy_result_keeps_its_memory(cupy):
    view = certa.negative(cupy.ones(32))[16:]
    gc.collect()
    later = [certa.negative(cupy.zeros(32)) for _ in range(20)]
    assert_array_equal(view.get(), np.full(16, -1))
    assert len({array.data.ptr for array in later}) == 20


def test_certa_waits_for_the_producers_stream(cupy):
    fill = cupy.RawKernel(SLOW_FILL, "fill")
    certa.sum(cupy.ones(32))
    for stream in (cupy.cuda.Stream.null, cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream.ptds):
        with stream:
            x = cupy.zeros(32)
            fill((1,), (32,), (x,))
            assert certa.sum(x).get() == 32


def test_a_context_on_its_own_stream_waits_for_the_default_one(cupy):
    fill, stream = cupy.RawKernel(SLOW_FILL, "fill"), cupy.cuda.Stream(non_blocking=True)
    with certa.Context("cuda", stream=stream.ptr):
        certa.sum(x := cupy.zeros(32))
        fill((1,), (32,), (x,))
        assert certa.sum(x).get() == 32


def test_a_result_outlives_the_kernels_that_read_it(cupy):
    copy, kept = cupy.RawKernel(SLOW_COPY, "copy"), cupy.zeros(32)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        copy((1,), (32,), (certa.add(cupy.ones(32), 1), kept))
        for _ in range(20):
            certa.negative(np.ones(32))
        stream.synchronize()
    assert_array_equal(kept.get(), np.full(32, 2))


def test_certa_waits_for_pytorchs_stream(torch):
    certa.sum(torch.ones(32, device="cuda"))
    for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
        with torch.cuda.stream(stream):
            x = torch.zeros(32, device="cuda")
            torch.cuda._sleep(200_000_000)
            assert certa.sum(x.add_(1)).item() == 32


@pytest.mark.parametrize("library", ["cupy", "torch", "torch on the host"])
def test_every_capability_takes_and_gives_them(request, library):
    module = request.getfixturevalue(library.split()[0])
    put = module.asarray if library != "torch" else lambda array: module.asarray(array, device="cuda")
    x = np.random.default_rng(1).normal(size=(6, 6))
    columns, spots = np.array([1, 0], "i4"), np.array([[90.0], [-1.0]])
    calls = [
        lambda on: certa.matmul(on(x).T, x),
        lambda on: certa.multiply(on(x.astype("f4")), 0.1),
        lambda on: certa.argmax(on(x), 0),
        lambda on: certa.sort(on(x)[:0]),
        lambda on: certa.negative((on(x + 1j * x).conj()).imag),
        lambda on: certa.fft.rfftn(on(x), (4, 9)),
        lambda on: certa.fft.hfft(on(x + 1j)),
        lambda on: certa.blas.gemm(on(x), on(x), on(x.copy()), beta=1),
        lambda on: certa.sparse.matrix((on(x[0, :2]), (on(columns), on(columns))), shape=(6, 6)) @ on(x),
        lambda on: (
            certa.price(spot=on(spots), strike=[90, 100], expiry=1, rate=0, volatility=0.2, keep_going=True).value
        ),
    ]
    for call in calls:
        found = call(put)
        assert type(found) is type(put(x))
        assert found.__dlpack_device__() == put(x).__dlpack_device__()
        assert_allclose(found.get() if library == "cupy" else found.cpu().numpy(), call(np.asarray), atol=1e-12)


def test_any_other_library_is_waited_for_by_the_protocol(cupy, monkeypatch):
    monkeypatch.setitem(globals(), "from_dlpack", lambda source: Tensor(cupy.from_dlpack(source)))
    fill = cupy.RawKernel(SLOW_FILL, "fill")
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.zeros(32)
        fill((1,), (32,), (x,))
        assert certa.sum(Tensor(x)).array.get() == 32


def test_tensors_that_a_capsule_would_misstate_are_refused(torch):
    with pytest.raises(certa.InputError, match="detach"):
        certa.sum(torch.ones(2, requires_grad=True))
    ones = torch.ones((1, 1), dtype=torch.complex128)
    with pytest.raises(certa.InputError, match="conjugated"):
        certa.blas.gemm(ones, ones, ones.conj())


def test_a_context_on_the_cpu_refuses_a_gpus_array(cupy):
    with certa.Context("cpu"), pytest.raises(certa.InputError, match="cuda:0"):
        certa.sum(cupy.ones(2))


def test_kernels_take_numpy_arrays_and_numbers(gpu):
    source = """template <class T> __global__ void axpy(int n, T a, const T* x, T* y) {
      if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
    }"""
    kernel = certa.Kernel(source, "axpy<float>")
    y = np.ones(3, "f4")
    kernel.launch(1, (32, 1), np.int64(2), 0.5, np.broadcast_to(np.float32(4), 3), y)
    assert y.tolist() == [3, 3, 1]
    with pytest.raises(certa.InputError, match="float"):
        kernel.launch(1, 32, 2, 0.5, np.ones(3), y)
