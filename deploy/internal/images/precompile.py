# Byte-compiles the modules that the fence_* programs load, in the tree named by the argument.
import importlib, importlib.util, py_compile, sys

root = sys.argv[1]
sys.path.append(root + "/usr/share/fence")
for name in ("fencing", "fencing_snmp", "requests", "suds.client", "boto3", "pipes", "json", "xml.etree.ElementTree"):
    importlib.import_module(name)

for source in sorted({getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}):
    if source.startswith(root) and source.endswith(".py"):
        py_compile.compile(source, importlib.util.cache_from_source(source), source[len(root):], doraise=True,
                           invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
