from .checker.certificate import Certificate as Certificate
from .checker.certificate import read_certificate as read_certificate
from .extraction import Extraction as Extraction
from .extraction import extract as extract
from .result import Verification as Verification
from .verification import Check as Check
from .verification import check as check
from .verification import verify as verify
