"""Rebuild the shipped word splitter from a data folder."""

import torch

from recipes.kept import arguments_of
from recipes.splitter.training import Stages
from sitekind.atomic import replacing
from sitekind.domains.words import SHIPPED_SPLITTER

arguments = arguments_of("splitter", __doc__, SHIPPED_SPLITTER)
torch.set_num_threads(1)  # so that the result does not depend on the number of cores
with replacing(arguments.output) as file:
    file.write(Stages(arguments.data, arguments.work).splitter())
