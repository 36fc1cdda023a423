from .networks import all_rows as all_rows
from .recording import record as record
from .restarts import Attempted as Attempted
from .restarts import train_proved as train_proved
from .solving import Solution as Solution
from .solving import solve as solve
from .store import NotRun as NotRun
from .store import Store as Store
