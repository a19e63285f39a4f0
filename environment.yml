name: fulmar
channels: [conda-forge]
dependencies:
  # build
  - cxx-compiler=2.0.0
  - gxx=15.3.0
  - mold=2.40.4
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - pkg-config=0.29.2
  - nodejs=26.2.0
  # learning and inference
  - libtorch=2.10.0=cpu_mkl*
  - onnx=1.21.0
  - libprotobuf=6.33.5
  - onnxruntime-cpp=1.24.2=*cpu
  - libsvm=337
  - libxgboost=3.4.2=cpu*
  # images and numerics
  - libopencv=4.13.0=headless*
  - ffmpeg=8.1.1=lgpl*
  - eigen=5.0.1
  - libhwy=1.4.0
  - tbb-devel=2023.1.0
  - libboost-headers=1.91.0
  - geographiclib-cpp=2.7
  - proj=9.9.0
  # files and services
  - cli11=2.7.2
  - cereal=1.3.2
  - fmt=12.1.0
  - libutf8proc=2.11.3
  - nlohmann_json=3.12.0
  - tomlplusplus=3.3.0
  - yaml-cpp=0.8.0
  - pugixml=1.15
  - sqlitecpp=3.3.3
  - libnetcdf=4.10.1=nompi*
  - hdf5=2.1.0=nompi*
  - libparquet=24.0.0=*cpu
  - libarchive=3.8.7=lgpl*
  - zlib=1.3.2
  - libtiff=4.7.2
  - zstd=1.5.7
  - openssl=3.6.5
  - asio=1.36.0
  - cpp-httplib=0.43.2
  - libcurl=8.23.0
  # the Python package
  - nanobind=2.12.0
  - scikit-build-core=1.1.1
  # tests and checks
  - gtest=1.17.0
  - clang-tools=22.1.0
  - clang-22=22.1.0  # clang-tidy needs its built-in headers
  - python=3.11.17
  - pip
