# fulmar_embed_web(TARGET NAME) bundles web/src/NAME/main.tsx, and embeds the result as NAME_script
# and NAME_style.

set(FULMAR_WEB ${PROJECT_SOURCE_DIR}/web)
find_program(NPM npm REQUIRED)

function(fulmar_embed_web target name)
  set(installed ${FULMAR_WEB}/node_modules/.package-lock.json)
  set(bundle ${CMAKE_BINARY_DIR}/web/${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${FULMAR_WEB}/src/*)
  add_custom_command(
    OUTPUT ${installed}
    COMMAND ${NPM} ci --ignore-scripts --loglevel=error
    DEPENDS ${FULMAR_WEB}/package-lock.json
    WORKING_DIRECTORY ${FULMAR_WEB}
    COMMENT "Installing the web pages' packages")
  add_custom_command(
    OUTPUT ${bundle}.js ${bundle}.css
    COMMAND node_modules/.bin/esbuild src/${name}/main.tsx --bundle --minify --target=es2022
            --log-level=warning --outfile=${bundle}.js
    DEPENDS ${installed} ${sources} ${FULMAR_WEB}/tsconfig.json
    WORKING_DIRECTORY ${FULMAR_WEB}
    COMMENT "Bundling the ${name} page")
  fulmar_embed(${target} ${name}_script ${bundle}.js)
  fulmar_embed(${target} ${name}_style ${bundle}.css)
endfunction()
