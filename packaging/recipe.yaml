# The conda package. `./run package` builds it with rattler-build and tries it.

context:
  version: "0.1.0"

package:
  name: fulmar
  version: ${{ version }}

source:
  path: ..

build:
  script: build.sh

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - pkg-config
    - cmake >=3.28
    - ninja
    - nodejs
    - if: linux
      then: mold
  host: # The versions of environment.yml.
    - python 3.11.*
    - libtorch 2.10.0.* cpu*
    - onnx 1.21.0.*
    - libprotobuf 6.33.5.*
    - onnxruntime-cpp 1.24.2.* *cpu
    - libsvm 337.*
    - libxgboost 3.4.2.* cpu*
    - libopencv 4.13.0.* headless*
    - ffmpeg 8.1.1.* lgpl*
    - eigen 5.0.1.*
    - libhwy 1.4.0.*
    - tbb-devel 2023.1.0.*
    - libboost-headers 1.91.0.*
    - geographiclib-cpp 2.7.*
    - proj 9.9.0.*
    - cli11 2.7.2.*
    - cereal 1.3.2.*
    - fmt 12.1.0.*
    - libutf8proc 2.11.3.*
    - nlohmann_json 3.12.0.*
    - tomlplusplus 3.3.0.*
    - yaml-cpp 0.8.0.*
    - pugixml 1.15.*
    - sqlitecpp 3.3.3.*
    - libnetcdf 4.10.1.* nompi*
    - hdf5 2.1.0.* nompi*
    - libparquet 24.0.0.* *cpu
    - libarchive 3.8.7.* lgpl*
    - zlib 1.3.2.*
    - libtiff 4.7.2.*
    - zstd 1.5.7.*
    - openssl 3.6.5.*
    - asio 1.36.0.*
    - cpp-httplib 0.43.2.*
    - libcurl 8.23.0.*
    - nanobind 2.12.0.*
  run:
    - python
    - ffmpeg * lgpl*
    - libtorch * cpu*
    - libxgboost 3.4.* cpu*
    - netcdf4
    - numpy
    - onnx 1.21.0.*
    - pandas
    - pyarrow-core
    - tqdm
    - xarray

tests:
  - script:
      - fulmar --version
      - python -c "import fulmar"

about:
  summary: Plankton images to measured, classified organisms and honest concentrations
  license: Apache-2.0
  license_file: LICENSE
