-- Format version 1. Times are seconds since 1970 in UTC. NULL means "not known", never zero.
-- An `extra` column is a JSON object of the source's own fields, kept as they came.

-- Each command that changed the dataset.
CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  time REAL NOT NULL,
  command TEXT NOT NULL,
  version TEXT NOT NULL,
  settings TEXT NOT NULL -- JSON
);

-- One deployment, cast, bin or scan: whatever shares a calibration.
CREATE TABLE samples (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  haul TEXT, -- samples that share it are size fractions of the same water, and add up
  instrument TEXT,
  source TEXT, -- the file or folder that it came from
  fingerprint TEXT, -- of the source's content, to know it again after a move
  status TEXT NOT NULL DEFAULT 'ok', -- or why results leave it out: bead, blank, excluded
  pixel_size_um REAL,
  path_length_mm REAL,
  volume_l REAL, -- water sampled; NULL where the frames carry the volume
  subsample_fraction REAL, -- share of that water's catch that was imaged; NULL gives no concentration
  time REAL,
  depth_from_m REAL,
  depth_to_m REAL,
  latitude REAL,
  longitude REAL,
  surface_depth_m REAL, -- frames above this depth are at the surface
  extra TEXT,
  run_id INTEGER REFERENCES runs
);
CREATE INDEX samples_by_haul ON samples (haul);
CREATE INDEX samples_by_fingerprint ON samples (fingerprint);
CREATE INDEX samples_by_slide ON samples (json_extract(extra, '$.group'));

-- A camera frame, or a whole image that carries annotations.
CREATE TABLE frames (
  id INTEGER PRIMARY KEY,
  sample_id INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
  name TEXT NOT NULL,
  position INTEGER NOT NULL, -- order within the sample
  time REAL,
  status TEXT NOT NULL, -- 'ok', or why results leave it out
  reason TEXT, -- the same in a sentence
  width_px INTEGER,
  height_px INTEGER,
  usable_px REAL, -- lit, clean and inside the region
  volume_l REAL,
  weight REAL NOT NULL DEFAULT 1, -- frames that it stands for, when others were shed under overload
  brightness REAL, -- median level of the usable area
  noise REAL, -- standard deviation, in the same levels
  coverage REAL, -- share of the usable area under objects
  depth_m REAL,
  latitude REAL,
  longitude REAL,
  recipe TEXT, -- digest of the settings and input frames behind its objects
  extra TEXT,
  UNIQUE (sample_id, name)
);
CREATE INDEX frames_in_order ON frames (sample_id, position);
CREATE INDEX frames_by_name ON frames (name);

CREATE TABLE frame_images (
  frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
  image BLOB NOT NULL -- a whole image file
);

-- One sighting. Time and place are its own only if they differ from its frame's or sample's.
CREATE TABLE objects (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE, -- the id that tables and exports show
  sample_id INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
  frame_id INTEGER REFERENCES frames ON DELETE CASCADE,
  source TEXT, -- the original file or object name
  box_x_px REAL, -- from the top-left corner of the first pixel
  box_y_px REAL,
  box_width_px REAL,
  box_height_px REAL,
  x_px REAL, -- centroid; the centre of the first pixel is (0, 0)
  y_px REAL,
  area_px REAL,
  esd_px REAL,
  major_px REAL,
  minor_px REAL,
  angle_deg REAL,
  contrast REAL, -- against its background, as a share of the brighter of the two
  touches_border INTEGER NOT NULL DEFAULT 0,
  weight REAL NOT NULL DEFAULT 1, -- what it adds to a concentration, for border and crowding
  track INTEGER, -- id of the first sighting of the same individual; NULL if this is the first
  time REAL,
  depth_m REAL,
  latitude REAL,
  longitude REAL,
  model_id INTEGER REFERENCES models, -- whose prediction is in force
  retired INTEGER NOT NULL DEFAULT 0 -- 1: not found by the latest processing, and kept for its labels;
  -- 2: dirt on the window
);
CREATE INDEX objects_by_frame ON objects (frame_id);
CREATE INDEX objects_by_sample ON objects (sample_id, frame_id);
CREATE INDEX objects_by_track ON objects (track) WHERE track NOT NULL;

-- The bulky parts of an object, apart so that scans of `objects` stay quick.
CREATE TABLE object_details (
  object_id INTEGER PRIMARY KEY REFERENCES objects ON DELETE CASCADE,
  mask BLOB, -- for each run of pixels, as LEB128: rows since the run before, first column, length
  polygons TEXT, -- JSON [[x, y, x, y, ...], ...]
  keypoints TEXT, -- JSON [x, y, visibility, ...]
  extra TEXT
);

-- Parts that a model outlined within an object, such as its lipid sac or each of its eggs.
CREATE TABLE object_parts (
  object_id INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
  model_id INTEGER NOT NULL REFERENCES models,
  name TEXT NOT NULL,
  mask BLOB, -- as in object_details; NULL: looked for, and not there
  score REAL
);
CREATE INDEX object_parts_by_object ON object_parts (object_id);

-- Numbers that a model read from an object's crop, with their 95% intervals.
CREATE TABLE object_values (
  object_id INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
  name TEXT NOT NULL,
  model_id INTEGER NOT NULL REFERENCES models,
  value REAL NOT NULL,
  low REAL,
  high REAL,
  PRIMARY KEY (object_id, name)
) WITHOUT ROWID;

-- What a model calls the keypoints that it gave an object. Others are named by their taxon.
CREATE TABLE keypoint_names (
  object_id INTEGER PRIMARY KEY REFERENCES objects ON DELETE CASCADE,
  model_id INTEGER NOT NULL REFERENCES models,
  names TEXT NOT NULL -- one on each line
);

CREATE TABLE crops (
  object_id INTEGER PRIMARY KEY REFERENCES objects ON DELETE CASCADE,
  x_px INTEGER NOT NULL, -- where its first pixel lies, in the coordinates of box and mask
  y_px INTEGER NOT NULL,
  background_red REAL NOT NULL, -- the empty field's level; a grey crop uses red; 0 if not known
  background_green REAL NOT NULL,
  background_blue REAL NOT NULL,
  dark_field INTEGER NOT NULL,
  image BLOB NOT NULL -- PNG, or an imported image file as it came; empty: its box in frame_images
);

CREATE TABLE taxa (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  parent_id INTEGER REFERENCES taxa,
  merged_into INTEGER REFERENCES taxa, -- always a taxon that is not merged itself
  rank TEXT,
  aphia_id INTEGER,
  extra TEXT
);

CREATE TABLE taxon_history (
  id INTEGER PRIMARY KEY,
  time REAL NOT NULL,
  person TEXT,
  action TEXT NOT NULL,
  taxon_id INTEGER NOT NULL REFERENCES taxa,
  old_value TEXT,
  new_value TEXT
);

CREATE TABLE models (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  sha256 TEXT NOT NULL UNIQUE, -- of the file; for imported predictions, the name of their source
  bundled INTEGER NOT NULL DEFAULT 0
);

-- What a model looked for, so that a class it never found is a true zero.
CREATE TABLE model_taxa (
  model_id INTEGER NOT NULL REFERENCES models,
  taxon_id INTEGER NOT NULL REFERENCES taxa,
  PRIMARY KEY (model_id, taxon_id)
) WITHOUT ROWID;

CREATE TABLE predictions (
  object_id INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
  model_id INTEGER NOT NULL REFERENCES models,
  taxon_id INTEGER REFERENCES taxa, -- NULL: too small for the model to recognise
  score REAL,
  novelty REAL, -- how unlike the model's training images it is; larger is stranger
  unknown INTEGER NOT NULL DEFAULT 0, -- 1: too strange to count as its taxon, which is a best guess
  PRIMARY KEY (object_id, model_id)
) WITHOUT ROWID;

-- What an object looks like to the last model that saw it. Only those of one model can be compared.
CREATE TABLE embeddings (
  id INTEGER PRIMARY KEY AUTOINCREMENT, -- only grows, so that readers notice new ones
  object_id INTEGER NOT NULL UNIQUE REFERENCES objects ON DELETE CASCADE,
  model_id INTEGER NOT NULL REFERENCES models,
  vector BLOB NOT NULL -- a direction: one signed byte for each dimension
);

-- Groups of look-alikes, from the latest `cluster`. Numbers hold within one dataset only, and these
-- two tables and the next can always be made again.
CREATE TABLE clusters (
  id INTEGER PRIMARY KEY,
  rejected INTEGER NOT NULL DEFAULT 0 -- 1: a person found it mixed
);

CREATE TABLE cluster_members (
  object_id INTEGER PRIMARY KEY REFERENCES objects ON DELETE CASCADE,
  cluster_id INTEGER NOT NULL, -- of `clusters`
  typicality REAL NOT NULL -- the cosine between it and its cluster's mean
);
CREATE INDEX cluster_members_by_cluster ON cluster_members (cluster_id);

-- The map from the latest `layout`, on which look-alikes lie together.
CREATE TABLE layout (
  object_id INTEGER PRIMARY KEY REFERENCES objects ON DELETE CASCADE,
  x REAL NOT NULL, -- from 0 to 1
  y REAL NOT NULL
);

-- One step of a person's labelling, which can be undone as a whole.
CREATE TABLE actions (
  id INTEGER PRIMARY KEY,
  time REAL NOT NULL,
  person TEXT,
  summary TEXT NOT NULL,
  objects INTEGER NOT NULL,
  undoes INTEGER REFERENCES actions
);
CREATE INDEX actions_by_undone ON actions (undoes) WHERE undoes NOT NULL;

-- People's labels. An object's latest one is in force.
CREATE TABLE labels (
  id INTEGER PRIMARY KEY,
  object_id INTEGER NOT NULL REFERENCES objects,
  taxon_id INTEGER REFERENCES taxa, -- NULL withdraws the labels before it
  status TEXT NOT NULL CHECK (status IN ('validated', 'dubious', 'discarded')),
  person TEXT,
  picked TEXT NOT NULL, -- how the object was chosen: import, random, model, cluster or eye
  time REAL,
  inferred INTEGER NOT NULL DEFAULT 0, -- 1: given with a whole cluster, and never looked at itself
  action_id INTEGER REFERENCES actions DEFERRABLE INITIALLY DEFERRED -- an undo appends the old label
);
CREATE INDEX labels_by_object ON labels (object_id);
CREATE INDEX labels_by_action ON labels (action_id) WHERE action_id NOT NULL;
CREATE TRIGGER labels_are_not_changed BEFORE UPDATE ON labels
BEGIN SELECT RAISE(ABORT, 'labels are only ever appended'); END;
CREATE TRIGGER labels_are_not_deleted BEFORE DELETE ON labels
BEGIN SELECT RAISE(ABORT, 'labels are only ever appended'); END;

-- Traits that people saw beside the taxon, such as eggs. The latest row for a tag is in force.
CREATE TABLE tags (
  id INTEGER PRIMARY KEY,
  object_id INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
  tag TEXT NOT NULL,
  present INTEGER, -- 1 or 0; NULL withdraws the rows before it
  person TEXT,
  time REAL,
  action_id INTEGER REFERENCES actions DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX tags_by_object ON tags (object_id, tag);
CREATE INDEX tags_by_name ON tags (tag, object_id, id, present);
CREATE INDEX tags_by_action ON tags (action_id) WHERE action_id NOT NULL;

-- From the last model that knew the tag. It counts from a score of 0.5, where no person has spoken.
CREATE TABLE tag_predictions (
  object_id INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
  tag TEXT NOT NULL,
  model_id INTEGER NOT NULL REFERENCES models,
  score REAL NOT NULL,
  PRIMARY KEY (object_id, tag)
) WITHOUT ROWID;
CREATE INDEX tag_predictions_by_name ON tag_predictions (tag, score >= 0.5, object_id);

-- The design of the random subsample that corrects abundance, fixed when it was drawn. A stratum is
-- the unlabelled objects of one period and depth that had the same prediction then.
CREATE TABLE strata (
  id INTEGER PRIMARY KEY,
  draw TEXT NOT NULL, -- names the draw, and is the same in no other dataset
  cell INTEGER NOT NULL, -- within a draw, the strata of one period and depth share it
  predicted TEXT NOT NULL, -- the label as it was then
  sure INTEGER NOT NULL, -- 0: the lower scores, which are sampled more densely
  time_from REAL,
  time_to REAL,
  depth_from_m REAL,
  depth_to_m REAL,
  objects INTEGER NOT NULL -- its members when it was drawn
);

-- Every object that could have been drawn.
CREATE TABLE stratum_members (
  object_id INTEGER PRIMARY KEY REFERENCES objects ON DELETE CASCADE,
  stratum_id INTEGER NOT NULL REFERENCES strata DEFERRABLE INITIALLY DEFERRED,
  turn INTEGER -- if drawn: its place in the draw's queue, from 0
);
CREATE INDEX stratum_members_drawn ON stratum_members (turn) WHERE turn NOT NULL;

-- Navigation and sensors. A quantity's name ends in its unit, as in depth_m.
CREATE TABLE readings (
  quantity TEXT NOT NULL,
  time REAL NOT NULL,
  value REAL NOT NULL,
  PRIMARY KEY (quantity, time)
) WITHOUT ROWID;

-- What `onboard` told the mission loop and what the loop decided, in order. A row with a `state`
-- is a point to start from: the first row, and the first after a gap or a change of settings.
CREATE TABLE mission_journal (
  id INTEGER PRIMARY KEY,
  settings TEXT, -- JSON
  state BLOB,
  entries BLOB
);

-- What `onboard` resumes from.
CREATE TABLE mission_state (
  name TEXT PRIMARY KEY,
  value BLOB,
  journal_id INTEGER -- the last row of the journal that it includes
);

-- What happened aboard: control taken and given up, commands, steps of a clock, warnings.
CREATE TABLE events (
  id INTEGER PRIMARY KEY,
  time REAL NOT NULL,
  kind TEXT NOT NULL,
  message TEXT NOT NULL
);

-- The frame files that `onboard` still keeps, and may delete for room.
CREATE TABLE raw_frames (
  file TEXT PRIMARY KEY,
  rank INTEGER NOT NULL, -- the highest goes first
  size_bytes INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX raw_frames_by_rank ON raw_frames (rank);

-- The parts of sharded jobs that this dataset holds. A job's rows go once all of them are here.
CREATE TABLE shards (
  id INTEGER PRIMARY KEY,
  command TEXT NOT NULL,
  work TEXT NOT NULL, -- digest of the whole job's input
  part INTEGER NOT NULL,
  parts INTEGER NOT NULL,
  settings TEXT NOT NULL, -- JSON: those that change results, with files by their digests
  finished INTEGER NOT NULL DEFAULT 0,
  first_frame_id INTEGER REFERENCES frames ON DELETE SET NULL, -- where tracks have to be joined
  model_id INTEGER REFERENCES models, -- whose predictions it put in force
  UNIQUE (command, work, parts, part)
);
