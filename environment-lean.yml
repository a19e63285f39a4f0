# What the lean build needs, on x86-64 or aarch64. The versions are those of environment.yml.
name: fulmar-lean
channels: [conda-forge]
dependencies:
  - cxx-compiler=2.0.0
  - gxx=15.3.0
  - mold=2.40.4
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - onnxruntime-cpp=1.24.2=*cpu
  - libopencv=4.13.0=headless*
  - eigen=5.0.1
  - libhwy=1.4.0
  - tbb-devel=2023.1.0
  - libboost-headers=1.91.0
  - geographiclib-cpp=2.7
  - cli11=2.7.2
  - cereal=1.3.2
  - fmt=12.1.0
  - libutf8proc=2.11.3
  - nlohmann_json=3.12.0
  - tomlplusplus=3.3.0
  - sqlitecpp=3.3.3
  - openssl=3.6.5
  - asio=1.36.0
