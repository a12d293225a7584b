// CuPy's and PyTorch's arrays, in and out. DLPack's stream protocol costs 7 microseconds a call in CuPy, and 25 in
// PyTorch. certa's calls block anyway, so it waits for their current stream itself, unless it works on that one too.
#include <bit>
#include <map>

#include "certa/error.hpp"
#include "gil.hpp"
#include "runtime/names.hpp"
#include "session.hpp"

namespace certa::python {
namespace {

using namespace nb::literals;

/// An array library that has a fast path here. `Library` in _libraries.py serves any other, with the same methods.
class KnownLibrary {
 public:
  /// `session_for_device` is `current` of _context.py.
  KnownLibrary(nb::object module, nb::object session_for_device)
      : module_(std::move(module)), session_for_device_(std::move(session_for_device)) {}
  virtual ~KnownLibrary() = default;

  nb::object module() const { return module_; }

  /// The index of the array's GPU, or -1 if it is on the host.
  virtual int gpu_of(nb::handle array) const = 0;

  /// A DLPack capsule of the array, which certa may read at once.
  nb::object send(nb::handle array, const Session& session) const {
    nb::object capsule = capsule_of(array);
    wait_for_pending_work(gpu_of(array), session);
    return capsule;
  }

  /// Turns what `export_array` gave into an array of this library.
  virtual nb::object receive(nb::handle result) const { return module_.attr("from_dlpack")(as_dlpack(result)); }

  /// Calls `function(session, *operands, *options)` on the device of the first operand that is on a GPU. It does the
  /// work of `send` and `receive` too, which saves several calls from Python.
  nb::object apply(nb::handle function, const nb::tuple& operands, const nb::tuple& options) const {
    int gpu = -1;
    for (const nb::handle operand : operands) {
      gpu = gpu_of(operand);
      if (gpu >= 0) {
        break;
      }
    }
    const nb::object session = gpu < 0 ? session_for_device_() : session_for_device_(to_string(Device::cuda(gpu)));
    nb::tuple_builder arguments(1 + operands.size() + options.size());
    arguments.put(session);
    for (const nb::handle operand : operands) {
      arguments.put(capsule_of(operand));
    }
    for (const nb::handle option : options) {
      arguments.put(option);
    }
    wait_for_pending_work(gpu, nb::cast<const Session&>(session));
    const nb::object result = nb::steal(PyObject_CallObject(function.ptr(), arguments.commit().ptr()));
    if (!result.is_valid()) {
      throw nb::python_error();
    }
    return receive(result);
  }

 private:
  /// The array's DLPack capsule. Making it may queue work on the current stream.
  virtual nb::object capsule_of(nb::handle array) const = 0;
  virtual nb::object current_stream(int gpu) const = 0;

  void wait_for_pending_work(int gpu, const Session& session) const {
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

  nb::object module_, session_for_device_;
};

class CuPy final : public KnownLibrary {
 public:
  CuPy(const nb::object& module, nb::object session_for_device)
      : KnownLibrary(module, std::move(session_for_device)),
        stream_of_(module.attr("cuda").attr("get_current_stream")),
        memory_class_(module.attr("cuda").attr("UnownedMemory")),
        pointer_class_(module.attr("cuda").attr("MemoryPointer")),
        array_class_(module.attr("ndarray")) {
    for (const base::Named<DType>& type : base::name_table<DType>) {
      dtypes_[type.value] = module.attr("dtype")(type.name);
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
    return array_class_(shape.commit(), dtypes_.at(array->dtype()), pointer_class_(memory, 0));
  }

 private:
  /// In DLPack's protocol, the stream -1 asks for no synchronisation.
  nb::object capsule_of(nb::handle array) const override { return array.attr("__dlpack__")("stream"_a = -1); }
  nb::object current_stream(int gpu) const override { return stream_of_(gpu).attr("ptr"); }

  nb::object stream_of_, memory_class_, pointer_class_, array_class_;
  std::map<DType, nb::object> dtypes_;
};

class PyTorch final : public KnownLibrary {
 public:
  PyTorch(const nb::object& module, nb::object session_for_device)
      : KnownLibrary(module, std::move(session_for_device)),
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
    // PyTorch conjugates and negates lazily, by flags that a capsule would lose.
    if (nb::cast<bool>(array.attr("is_conj")()) || nb::cast<bool>(array.attr("is_neg")())) {
      return to_dlpack_(array.attr("resolve_conj")().attr("resolve_neg")());
    }
    return to_dlpack_(array);
  }

  /// The function is looked up at each use, because a PyTorch that was built without CUDA lacks it.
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
