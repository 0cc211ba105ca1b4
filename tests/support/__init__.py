"""What the tests share. A test file imports from here, and never from another test file."""

import pkgutil

import pytest

# A failed assertion in these modules then shows its values, as one in a test does.
pytest.register_assert_rewrite(*(f"support.{module.name}"
                                 for module in pkgutil.iter_modules(__path__)))
