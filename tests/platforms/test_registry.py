"""Look up a platform by name."""

import pytest

from confaudit import ConfauditError


def test_import_rejects_unknown_platform(importer):
    with pytest.raises(ConfauditError, match="Unknown platform 'other'"):
        importer("other", {})
