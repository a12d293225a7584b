// CuPy's and PyTorch's arrays, in and out. DLPack's stream protocol costs 7 microseconds a call in CuPy, and 25 in
// PyTorch. certa's calls block anyway, so it waits for their current stream itself, unless it works on that one too.
#include <bit>

#include "certa/error.hpp"
#include "gil.hpp"
#include "session.hpp"

namespace certa::python {
namespace {

using namespace nb::literals;

class KnownLibrary {
 public:
  /// `current` gives the session for a device's name.
  KnownLibrary(nb::object module, nb::object current) : module_(std::move(module)), current_(std::move(current)) {}
  virtual ~KnownLibrary() = default;

  nb::object module() const { return module_; }

  /// -1 on the host.
  virtual int gpu_of(nb::handle array) const = 0;

  nb::object send(nb::handle array, const Session& session) const {
    nb::object capsule = capsule_of(array);
    wait(gpu_of(array), session);
    return capsule;
  }

  virtual nb::object receive(nb::handle result) const { return module_.attr("from_dlpack")(as_dlpack(result)); }

  /// The whole of a call with operands of this library.
  nb::object apply(nb::handle function, const nb::tuple& operands, const nb::tuple& options) const {
    int gpu = -1;
    for (const nb::handle operand : operands) {
      gpu = gpu < 0 ? gpu_of(operand) : gpu;
    }
    const nb::object session = gpu < 0 ? current_() : current_(to_string(Device::cuda(gpu)));
    nb::tuple_builder arguments(1 + operands.size() + options.size());
    arguments.put(session);
    for (const nb::handle operand : operands) {
      arguments.put(capsule_of(operand));
    }
    for (const nb::handle option : options) {
      arguments.put(option);
    }
    wait(gpu, nb::cast<const Session&>(session));
    const nb::object result = nb::steal(PyObject_CallObject(function.ptr(), arguments.commit().ptr()));
    return result.is_valid() ? receive(result) : throw nb::python_error();
  }

 private:
  /// It may queue work on the current stream.
  virtual nb::object capsule_of(nb::handle array) const = 0;
  virtual nb::object current_stream(int gpu) const = 0;

  void wait(int gpu, const Session& session) const {
    if (gpu < 0) {
      return;
    }
    if (void* const stream = std::bit_cast<void*>(nb::cast<std::uintptr_t>(current_stream(gpu)));
        stream != session.context().stream()) {
      note_other_streams();
      const ReleasedGil unlocked;
      synchronize(Device::cuda(gpu), stream);
    }
  }

  nb::object module_, current_;
};

class CuPy final : public KnownLibrary {
 public:
  CuPy(const nb::object& module, nb::object current)
      : KnownLibrary(module, std::move(current)),
        stream_of_(module.attr("cuda").attr("get_current_stream")),
        memory_class_(module.attr("cuda").attr("UnownedMemory")),
        pointer_class_(module.attr("cuda").attr("MemoryPointer")),
        array_class_(module.attr("ndarray")) {
    for (int type = 0; type <= static_cast<int>(DType::complex128); ++type) {
      dtypes_.append(module.attr("dtype")(std::string(name(static_cast<DType>(type)))));
    }
  }

  int gpu_of(nb::handle array) const override { return nb::cast<int>(array.attr("data").attr("device_id")); }

  /// CuPy's constructor takes two thirds of the time of its `from_dlpack`.
  nb::object receive(nb::handle result) const override {
    const Array* const array = on_gpu(result);
    if (array == nullptr || !array->is_contiguous()) {
      return KnownLibrary::receive(result);
    }
    nb::tuple_builder shape(array->shape().size());
    for (const std::int64_t length : array->shape()) {
      shape.put(length);
    }
    const nb::object memory =
        memory_class_(std::bit_cast<std::uintptr_t>(array->data()), array->bytes(), result, array->device().index);
    return array_class_(shape.commit(), dtypes_[static_cast<int>(array->dtype())], pointer_class_(memory, 0));
  }

 private:
  nb::object capsule_of(nb::handle array) const override { return array.attr("__dlpack__")("stream"_a = -1); }
  nb::object current_stream(int gpu) const override { return stream_of_(gpu).attr("ptr"); }

  nb::object stream_of_, memory_class_, pointer_class_, array_class_;
  nb::list dtypes_;
};

class PyTorch final : public KnownLibrary {
 public:
  PyTorch(const nb::object& module, nb::object current)
      : KnownLibrary(module, std::move(current)),
        to_dlpack_(module.attr("to_dlpack")),
        from_dlpack_(module.attr("from_dlpack")) {}

  int gpu_of(nb::handle array) const override {
    return nb::cast<bool>(array.attr("is_cuda")) ? nb::cast<int>(array.attr("get_device")()) : -1;
  }

  nb::object receive(nb::handle result) const override { return from_dlpack_(as_dlpack(result).attr("__dlpack__")()); }

 private:
  nb::object capsule_of(nb::handle array) const override {
    if (nb::cast<bool>(array.attr("requires_grad"))) {
      throw Error(ErrorCode::unsupported, "a tensor needs gradients, which certa does not give", "Pass its detach().");
    }
    // A capsule would lose these lazy signs.
    if (nb::cast<bool>(array.attr("is_conj")()) || nb::cast<bool>(array.attr("is_neg")())) {
      return to_dlpack_(array.attr("resolve_conj")().attr("resolve_neg")());
    }
    return to_dlpack_(array);
  }

  /// A build without CUDA lacks the function.
  nb::object current_stream(int gpu) const override {
    return module().attr("_C").attr("_cuda_getCurrentRawStream")(gpu);
  }

  nb::object to_dlpack_, from_dlpack_;
};

}  // namespace

void bind_libraries(nb::module_& module) {
  nb::class_<KnownLibrary>(module, "KnownLibrary")
      .def_prop_ro("module", &KnownLibrary::module, nb::sig("def module(self) -> typing.Any"))
      .def("gpu_of", &KnownLibrary::gpu_of)
      .def("send", &KnownLibrary::send)
      .def("receive", &KnownLibrary::receive)
      .def("apply", &KnownLibrary::apply);
  nb::class_<CuPy, KnownLibrary>(module, "CuPy").def(nb::init<nb::object, nb::object>());
  nb::class_<PyTorch, KnownLibrary>(module, "PyTorch").def(nb::init<nb::object, nb::object>());
  module.def("as_dlpack", as_dlpack);
  module.def("note_other_streams", note_other_streams);
}

}  // namespace certa::python
