"""The one way in which the package writes a file."""

import os
import shutil
import uuid
from pathlib import Path

FilePath = str | os.PathLike[str]


def write_file(path: FilePath, content: bytes) -> Path:
    """Write all of `content`, or leave the old file as it was. A replaced file keeps its mode."""
    given = Path(path).expanduser()
    file = given.resolve()  # through a link, which stays a link
    draft = file.parent / f"{uuid.uuid4().hex}.draft"  # beside it, to get the folder's usual rights
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.exists():
            file.open("ab").close()  # it may be read-only, which replacing it would ignore
        try:
            with draft.open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream)  # or a power cut could leave an empty file under the old name
            if file.exists():
                shutil.copymode(file, draft)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise type(error)(
            f"Could not write {given}: {error.strerror}. Check the path and the disk."
        ) from error
    return given
